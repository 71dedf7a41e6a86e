// The formats that a time may have when nobody has said which.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/time_format.hpp"

namespace infuse::io {

/// One way to read a text as a time.
struct TimeCandidate {
  base::TimeFormat format;

  /// What a column must agree on, such as "dmy" for the day first. Its cells may differ in the rest of their format.
  std::string reading;
};

class TimeCandidates {
 public:
  /// The formats that fit the way the text is written, whatever its digits are. There is just one for a form that
  /// leaves no doubt. They are valid until the next call.
  const std::vector<TimeCandidate>& of(std::string_view text);

 private:
  std::string shape_;
  std::unordered_map<std::string, std::vector<TimeCandidate>> by_shape_;  // A shape is a text with 0 for each digit.
};

/// The formats in which a whole number is a likely date, as 20260403 is in `%Y%m%d`.
std::vector<const base::TimeFormat*> date_formats_of(std::int64_t number);

/// The start of an interval of ISO 8601, or else the text as it is.
std::string_view start_of_interval(std::string_view text);

/// What a cell says of a time. `10.03.04` could be either a date or a clock.
struct TimeKinds {
  bool is_date = false;   ///< It has no clock.
  bool is_clock = false;  ///< It has no date.
  bool is_whole_time = false;
  bool is_midnight = false;  ///< It is a whole time that may stand for a date.
};

TimeKinds time_kinds_of(std::string_view cell, TimeCandidates& candidates);

}  // namespace infuse::io
