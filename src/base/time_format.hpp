// The rule language and the readers share these formats of times.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::base {

/// A way to write a time, such as `%d/%m/%Y %H:%M`.
///
/// The C library and Abseil read the same directives, but they follow the host's locale, and they refuse much that
/// loggers write: `24:00`, a decimal comma, a weekday in any language, or a clock that has lost its first zeros.
class INFUSE_API TimeFormat {
 public:
  /// Throws UsageError with the fault, if the format cannot be used.
  explicit TimeFormat(std::string_view format);

  /// A time with no offset is read as if it were in UTC. It gives nothing if the text does not match, or if there is
  /// no such time.
  [[nodiscard]] std::optional<Time> parse(std::string_view text) const;

  /// The format as it was given.
  [[nodiscard]] const std::string& text() const { return text_; }

  [[nodiscard]] bool has_offset() const { return has_any("z"); }
  [[nodiscard]] bool has_year() const { return has_any("YyG"); }
  [[nodiscard]] bool has_clock() const { return has_any("HI"); }

  /// Whether its clock is written as 16:00:00 or as 16:00.
  [[nodiscard]] bool has_usual_clock() const {
    const auto has = [this](std::string_view part) { return pattern_.find(part) != std::string::npos; };
    return has(":%M:%S") || (has("%H:%M") && !has("%M:") && !has_any("S"));
  }

  /// The order of the year, the month and the day, such as "dmy".
  [[nodiscard]] std::string date_order() const;

 private:
  [[nodiscard]] bool has_any(std::string_view letters) const {
    return directives_.find_first_of(letters) != std::string::npos;
  }

  std::string text_;
  std::string pattern_;     // It is the format with its abbreviations written out.
  std::string directives_;  // It has the letter of each directive of the pattern.
};

/// Reads an offset from UTC, such as `+01:00`, `-0530`, `GMT+1` or `Z`.
INFUSE_API std::optional<Duration> parse_offset(std::string_view text);

}  // namespace infuse::base
