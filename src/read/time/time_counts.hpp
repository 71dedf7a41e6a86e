// Times that are numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <infuse/rules.hpp>

namespace infuse::io {

/// A number in two parts, since nanoseconds since 1970 have more digits than a double.
struct TimeCount {
  std::int64_t whole = 0;
  double fraction = 0;
  std::size_t decimals = 0;  ///< It says how many were written.

  /// It gives nothing for a text that is no number.
  static std::optional<TimeCount> parse(std::string_view text);

  /// It takes an int or a real. Throws BadRecord for one that is too large for any unit.
  static TimeCount of(Value number);

  /// It gives nothing outside the years 0 to 9999. A spreadsheet's day number gives a time with no zone.
  [[nodiscard]] std::optional<Time> as(TimeUnit unit) const;

  [[nodiscard]] std::string text() const;
};

std::string_view name_of(TimeUnit unit);

}  // namespace infuse::io
