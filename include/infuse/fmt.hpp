// Optional: formats every result type with fmt, as `operator<<` prints it. The application provides fmt 9 or later.
#pragma once

#include <fmt/ostream.h>

#include <infuse/infuse.hpp>

namespace infuse::detail {

template <typename T, typename... Types>
concept OneOf = (std::same_as<T, Types> || ...);

template <typename T>
concept Printable = OneOf<T, Type, Value, RecordView, Record, Binding, Violation, Event, Refusal, PredicateError, Alarm,
                          AlarmEvent, Verdict, Outcome, ConstraintStats, Stats, Diagnostic>;

}  // namespace infuse::detail

template <infuse::detail::Printable T>
struct fmt::formatter<T, char> : fmt::ostream_formatter {};
