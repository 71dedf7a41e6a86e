#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>

#include "read/bytes/origin.hpp"
#include "read/fields/numbers.hpp"
#include "read/text.hpp"
#include "read/time/known_days.hpp"
#include "read/time/local_times.hpp"
#include "read/time/time_counts.hpp"
#include "read/time/time_evidence.hpp"

namespace infuse::io {

/// Takes a cell, and returns whether it wants another.
using CellVisitor = std::function<bool(std::string_view cell)>;

/// Reads one column of times, and settles their form from its cells if nobody has given it. What it cannot read throws
/// BadRecord, with a message that continues "field 'x': ".
class TimeParser {
 public:
  /// Shows the present cell of the column and those that are still to come, as far as they can be seen.
  using LookAhead = std::function<void(const CellVisitor&)>;

  /// Throws UsageError for a format or a zone that cannot be used. Either function may be empty.
  explicit TimeParser(const FieldReading& reading, Notify notify = nullptr, LookAhead look_ahead = nullptr);

  /// In the hour that the clocks repeat, a time belongs to the pass that is nearer to the last time of that column.
  void follow(TimeParser& own_time) {
    own_time_ = &own_time;
    own_time.is_followed_ |= local_.has_value();
  }

  /// From now on it refuses the times of the hour that the clocks repeat, since only the order of rows can place them.
  void expect_no_order() {
    if (local_) local_->expect_no_order();
  }

  /// It reads a date or a number.
  Time parse(std::string_view text);

  /// The row of this cell, which has just been read as this time, is about to be read again. It must not count twice,
  /// since a time that comes twice can start the second pass through a repeated hour.
  void expect_again(std::string_view text, Time time) { expected_again_.emplace(text, time); }

  /// It reads an int or a real.
  Time from_number(Value number);

  /// For a format whose times count from 1970, so that their size tells their unit, unless that was given.
  Time from_unix_time(std::int64_t count);

  /// From a time that has no zone of its own.
  Time from_local(Time as_written) { return instant_of("", as_written, false); }

  /// Whether the text is a time in some reading. It settles nothing.
  bool could_read(std::string_view text);

  /// Unlike the next, this short cut does not depend on the order of the cells.
  [[nodiscard]] const KnownDays& known_days() const { return known_days_; }

  /// It is what a number counts, if that is settled and reading one more would change nothing.
  [[nodiscard]] std::optional<TimeUnit> settled_unit() const;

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

  Time parse_as(std::string_view text, const base::TimeFormat& format);
  bool is_new_evidence(std::string_view text);
  Time parse_by_shape(std::string_view text);
  void settle_reading(std::string_view text, const std::vector<TimeCandidate>& candidates);
  Time instant_of(std::string_view text, Time as_written, bool has_offset);
  void remember_minute(std::string_view text, Time minute);

  Time from_count(const TimeCount& count);
  Time in_unit(const TimeCount& count, TimeUnit unit);
  Time settle_count(const TimeCount& count);
  void look_ahead_at_counts();

  std::optional<base::TimeFormat> format_;
  std::optional<TimeUnit> unit_;
  std::optional<LocalTimes> local_;
  Notify notify_;
  LookAhead look_ahead_;
  const TimeParser* own_time_ = nullptr;
  bool is_followed_ = false;
  std::optional<Time> last_;
  KnownDays known_days_;
  bool has_told_of_year_ = false;
  std::optional<std::pair<std::string, Time>> expected_again_;
  std::string last_evidence_;

  // These are for texts that several formats could have written.
  TimeCandidates candidates_;
  TimeEvidence text_evidence_;
  std::optional<std::string> reading_;
  bool has_looked_at_texts_ = false;

  // These are for numbers with no unit.
  TimeEvidence number_evidence_;
  std::optional<base::TimeFormat> digits_format_;
  std::uint64_t plain_seconds_ = 0;
  bool has_looked_at_numbers_ = false;

  // Consecutive records mostly share `YYYY-MM-DD HH:MM:` or the like, and any offset.
  std::array<char, 17> before_seconds_{};
  std::string after_seconds_;
  std::optional<Time> minute_;
};

}  // namespace infuse::io
