#pragma once

#include <array>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::io {

struct TimeOptions {
  std::string format;  ///< As for strptime, with %f for a fraction. Empty for the usual forms.
  std::optional<std::chrono::nanoseconds> unit;  ///< Of a number; by default seconds.
};

/// Why a `--time-format` cannot be used, or nothing.
std::optional<std::string> fault_in_time_format(std::string_view format);

/// Reads times. What it cannot read throws BadRecord, with a message that continues "field 'x': ".
class TimeParser {
 public:
  explicit TimeParser(TimeOptions options) : options_(std::move(options)) {}

  /// From a date or a number.
  Time parse(std::string_view text);

  /// A short cut for a time like the one before, but for its seconds. False for any other.
  bool parse_in_same_minute(std::string_view text, Time& time) const;

  /// From a count of the unit since 1970.
  [[nodiscard]] Time from_count(std::int64_t whole, double fraction = 0) const;
  [[nodiscard]] Time from_count(double count) const;

 private:
  [[nodiscard]] std::optional<Time> parse_number(std::string_view text) const;

  TimeOptions options_;
  bool has_counted_ = false;  // so a later number that happens to look like a date is a count too

  // Consecutive records mostly share `YYYY-MM-DD HH:MM:`.
  std::array<char, 17> minute_text_{};
  std::optional<Time> minute_;
};

}  // namespace infuse::io
