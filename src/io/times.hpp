#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_map>

#include <infuse/read.hpp>

#include "io/local_times.hpp"
#include "io/numbers.hpp"
#include "io/origin.hpp"
#include "io/text.hpp"
#include "io/time_formats.hpp"

namespace infuse::io {

/// Reads one column of times. What it cannot read throws BadRecord, with a message that continues "field 'x': ".
class TimeParser {
 public:
  /// Throws UsageError for a format or a zone that cannot be used.
  TimeParser(const ReadOptions& options, Notify notify);

  /// From a date or a number.
  Time parse(std::string_view text);

  /// From an int or a real.
  Time from_number(Value number);

  /// A short cut for a time like the one before, but for its seconds. False for any other. It reads as Digits does.
  bool parse_in_same_minute(const char* begin, const char* end, Value& time) const {
    const char* at = begin + before_seconds_.size();
    if (!minute_ || end - at < 2 + std::ssize(after_seconds_) ||
        std::memcmp(begin, before_seconds_.data(), before_seconds_.size()) != 0)
      return false;
    const unsigned tens = static_cast<unsigned char>(at[0]) - unsigned{'0'},
                   ones = static_cast<unsigned char>(at[1]) - unsigned{'0'};
    if (tens > 5 || ones > 9) return false;
    std::int64_t micros = (tens * 10 + ones) * powers_of_ten[6];
    for (auto wanted = after_seconds_.rbegin(); wanted != after_seconds_.rend(); ++wanted) {
      if (*--end != *wanted) return false;
    }
    if (at += 2; at != end) {
      const Digits fraction{at + 1};
      const std::size_t count = std::min<std::size_t>(fraction.count(), 6);
      if (!marks_fraction(*at) || count == 0) return false;
      if (at + 1 + count != end && (count < 6 || !std::all_of(at + 1 + count, end, is_digit))) return false;
      micros += fraction.value(count) * powers_of_ten[6 - count];
    }
    time = *minute_ + Duration{micros};
    return true;
  }

 private:
  static constexpr bool marks_fraction(char c) { return c == '.' || c == ':' || c == ','; }

  const TimeFormat& usual_format(std::string_view text);
  Time instant_of(std::string_view text, Time as_written, bool has_offset);
  void remember_minute(std::string_view text, Time minute);
  std::optional<Time> parse_number(std::string_view text);
  Time from_count(std::int64_t whole, double fraction, std::size_t decimals);
  Time from_day_number(std::int64_t days, double fraction, std::size_t decimals);

  std::string letters_;
  std::optional<TimeFormat> format_;
  std::optional<ReadOptions::TimeUnit> unit_;
  std::optional<LocalTimes> local_;
  Notify notify_;
  std::string shape_;
  std::unordered_map<std::string, TimeFormat> usual_;  // by shape, which is a text with 0 for each digit
  bool has_told_of_year_ = false;
  bool has_counted_ = false;  // so a later number that looks like a date is a count too

  // Consecutive records mostly share `YYYY-MM-DD HH:MM:` or the like, and any offset.
  std::array<char, 17> before_seconds_{};
  std::string after_seconds_;
  std::optional<Time> minute_;
};

}  // namespace infuse::io
