// Formats in the letters of `--time-format`. cctz does the parsing.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::io {

class TimeFormat {
 public:
  /// Throws UsageError if the letters cannot be used.
  explicit TimeFormat(std::string_view letters);

  /// For a text in one of the forms that leave no doubt. It fits any text that differs only in its digits.
  static std::optional<TimeFormat> usual_for(std::string_view text);

  /// With no offset, as if in UTC.
  [[nodiscard]] std::optional<Time> parse(std::string_view text) const;

  [[nodiscard]] bool has_offset() const { return has("%Ez"); }
  [[nodiscard]] bool has_year() const { return has("%E4Y") || has("%y"); }
  [[nodiscard]] bool has_seconds_after_minutes() const { return has(":%M:%E*S"); }

 private:
  [[nodiscard]] bool has(std::string_view part) const { return for_cctz_.find(part) != std::string::npos; }
  [[nodiscard]] std::string respelt(std::string text) const;

  std::string for_cctz_;
  /// If it ends in a time of day that is one number, and so may have lost its first zeros.
  std::size_t clock_digits_ = 0;
  /// Which of a text's words is the day of the week. It is not used, so it may be in any language.
  std::optional<std::size_t> weekday_;
};

/// For a text like 20260403, perhaps with a time of day after it: the letters that read it as that.
std::optional<std::string> letters_for_digits(std::string_view text);

/// Why a text in no usual form is refused. Any format that it suggests reads that text.
std::string advice_on_time(std::string_view text);

}  // namespace infuse::io
