#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

#include <infuse/value.hpp>

namespace infuse::base {

/// It finds a zone by its name in the system's tz database, such as "Europe/Berlin".
std::optional<absl::TimeZone> find_zone(const std::string& name);

inline absl::Time to_absl(Time time) { return absl::FromUnixMicros(time.time_since_epoch().count()); }

/// A date, or a date and a time, in ISO 8601. With no offset it is in UTC.
std::optional<Time> parse_time(const std::string& text);

}  // namespace infuse::base
