#pragma once

#include <array>
#include <cstring>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

#include "io/numbers.hpp"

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

  /// A short cut for a time like the one before, but for its seconds. False for any other. It reads as Digits does.
  bool parse_in_same_minute(const char* begin, const char* end, Value& time) const {
    const char* at = begin + minute_text_.size();
    if (!minute_ || end - at < 2 || std::memcmp(begin, minute_text_.data(), minute_text_.size()) != 0) return false;
    const unsigned tens = static_cast<unsigned char>(at[0]) - unsigned{'0'},
                   ones = static_cast<unsigned char>(at[1]) - unsigned{'0'};
    if (tens > 5 || ones > 9) return false;
    std::int64_t micros = (tens * 10 + ones) * powers_of_ten[6];
    end -= end[-1] == 'Z' ? 1 : 0;
    if (at += 2; at != end) {
      const Digits fraction{at + 1};
      const std::size_t count = fraction.count();
      if ((*at != '.' && *at != ':' && *at != ',') || count == 0 || count > 6 || at + 1 + count != end) return false;
      micros += fraction.value(count) * powers_of_ten[6 - count];
    }
    time = *minute_ + Duration{micros};
    return true;
  }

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
