#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cassert>

#include "syntax/characters.hpp"

#include "syntax/text.hpp"

#include "base/time_format.hpp"

namespace infuse::base {
namespace {

constexpr std::string_view fraction_marks = ".,:";

/// Takes the parts of a time off the front of a text. A function that gives nothing or false has found no such part.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

  [[nodiscard]] std::size_t digits_ahead() const {
    return static_cast<std::size_t>(std::ranges::find_if_not(rest_, syntax::is_digit) - rest_.begin());
  }

  void skip_spaces() {
    while (!rest_.empty() && syntax::is_space(rest_.front())) rest_.remove_prefix(1);
  }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// The word is given in lower case, and matches in any case.
  bool take_word(std::string_view word) {
    if (common_length(word) < word.size()) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool take_number(std::size_t fewest_digits, std::size_t most_digits, int& number) {
    std::size_t count = 0;
    number = 0;
    for (; count < std::min(most_digits, rest_.size()) && syntax::is_digit(rest_[count]); ++count)
      number = number * 10 + (rest_[count] - '0');
    rest_.remove_prefix(count);
    return count >= fewest_digits;
  }

  /// Takes digits as the decimals of a unit, and rounds down to a microsecond.
  Duration take_decimals(Duration unit) {
    constexpr std::int64_t finest = 1'000'000'000;
    std::int64_t billionths = 0;
    for (std::int64_t weight = finest / 10; !rest_.empty() && syntax::is_digit(rest_.front()); weight /= 10) {
      billionths += weight * (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return unit * billionths / finest;
  }

  /// Takes a mark and decimals, if they follow. The format may need a mark for itself, which is then `reserved`.
  Duration take_fraction(Duration unit, std::string_view marks, char reserved) {
    if (rest_.size() < 2 || marks.find(rest_[0]) == std::string_view::npos || rest_[0] == reserved ||
        !syntax::is_digit(rest_[1]))
      return Duration::zero();
    rest_.remove_prefix(1);
    return take_decimals(unit);
  }

  /// Any start of an English name will do that has three letters, as in `Sept`.
  bool take_month_name(int& month) {
    constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
    const auto* const found =
        std::ranges::find_if(names, [this](std::string_view name) { return common_length(name) >= 3; });
    if (found == names.end()) return false;
    rest_.remove_prefix(common_length(*found));
    month = static_cast<int>(found - names.begin()) + 1;
    return true;
  }

  /// A weekday says nothing that the date does not, so it may be in any language.
  bool take_any_word() {
    const auto is_letter = [](char c) { return syntax::is_letter(c) || static_cast<unsigned char>(c) >= 0x80; };
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    rest_.remove_prefix(length);
    return length > 0;
  }

  std::optional<Duration> take_offset() {
    const bool names_utc = take_word("utc") || take_word("gmt") || take_word("z");
    const bool is_negative = take('-');
    if (!is_negative && !take('+')) return names_utc ? std::optional{Duration::zero()} : std::nullopt;
    int hours = 0;
    int minutes = 0;
    if (!take_number(1, digits_ahead() == 3 ? 1 : 2, hours) || hours > 23) return std::nullopt;
    if ((take(':') || digits_ahead() > 0) && (!take_number(2, 2, minutes) || minutes > 59)) return std::nullopt;
    return std::chrono::minutes{hours * 60 + minutes} * (is_negative ? -1 : 1);
  }

 private:
  [[nodiscard]] std::size_t common_length(std::string_view lower_case) const {
    const auto is_same = [](char given, char wanted) { return given == wanted || given == wanted - 'a' + 'A'; };
    return static_cast<std::size_t>(std::ranges::mismatch(rest_, lower_case, is_same).in1 - rest_.begin());
  }

  std::string_view rest_;
};

/// What the directives have read, before it is known to be a time.
struct TimeParts {
  int year = 1970;
  int month = 1;
  int day = 1;
  std::optional<int> day_of_year;
  std::optional<int> week;
  int weekday = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  Duration fraction{0};
  std::optional<bool> is_after_noon;
  Duration offset{0};

  [[nodiscard]] std::optional<std::chrono::sys_days> date() const {
    using std::chrono::days;
    using std::chrono::sys_days;
    const std::chrono::year own_year{year};
    const auto is_in_year = [own_year](sys_days date) { return std::chrono::year_month_day{date}.year() == own_year; };
    if (day_of_year) {
      const sys_days date = sys_days{own_year / 1 / 1} + days{*day_of_year - 1};
      return is_in_year(date) ? std::optional{date} : std::nullopt;
    }
    if (week) {
      // In ISO 8601, a week belongs to the year of its Thursday.
      const sys_days thursday = sys_days{own_year / 1 / std::chrono::Thursday[1]} + std::chrono::weeks{*week - 1};
      if (!is_in_year(thursday) || weekday < 1 || weekday > 7) return std::nullopt;
      return thursday + days{weekday - 4};
    }
    const std::chrono::year_month_day date = own_year / month / day;
    return date.ok() ? std::optional{sys_days{date}} : std::nullopt;
  }

  [[nodiscard]] std::optional<Duration> time_of_day() const {
    constexpr int leap_second = 60;
    if (minute > 59 || second > leap_second || (is_after_noon && hour > 12)) return std::nullopt;
    const int own_hour = is_after_noon ? hour % 12 + (*is_after_noon ? 12 : 0) : hour;
    const Duration time = std::chrono::seconds{own_hour * 3600 + minute * 60 + second} + fraction;
    const bool is_end_of_day = time == std::chrono::hours{24};
    return own_hour < 24 || is_end_of_day ? std::optional{time} : std::nullopt;
  }
};

/// A clock that is one number, such as `%H%M`, may have lost its first zeros. It returns how much of the pattern it
/// has read, which is nothing if the usual directives will do.
std::size_t take_short_clock(TimeScanner& in, std::string_view pattern, TimeParts& parts) {
  const std::size_t digits = pattern.starts_with("%H%M%S") ? 6 : 4;
  int number = 0;
  if (!pattern.starts_with("%H%M") || in.digits_ahead() >= digits || !in.take_number(1, digits, number)) return 0;
  if (digits == 4) number *= 100;
  parts.hour = number / 10'000;
  parts.minute = number / 100 % 100;
  parts.second = number % 100;
  if (digits == 6) parts.fraction = in.take_fraction(std::chrono::seconds{1}, ".,", '\0');
  return digits;  // A directive has two characters, and reads two digits.
}

/// `next` is the character that follows the directive in the pattern.
bool take_directive(TimeScanner& in, char letter, char next, std::string_view directives, TimeParts& parts) {
  const auto format_has = [directives](char other) { return directives.find(other) != std::string_view::npos; };
  switch (letter) {
    case 'Y':
    case 'G':
      return in.take_number(4, 4, parts.year);
    case 'y':
      if (!in.take_number(1, 2, parts.year)) return false;
      parts.year += parts.year < 69 ? 2000 : 1900;  // This is where POSIX divides the centuries.
      return true;
    case 'm':
      return in.take_number(1, 2, parts.month);
    case 'b':
      return in.take_month_name(parts.month);
    case 'd':
      in.skip_spaces();
      return in.take_number(1, 2, parts.day);
    case 'j':
      return in.take_number(1, 3, parts.day_of_year.emplace());
    case 'V':
      return in.take_number(1, 2, parts.week.emplace());
    case 'u':
      return in.take_number(1, 1, parts.weekday);
    case 'a':
      return in.take_any_word();
    case 'H':
    case 'I':
      if (!in.take_number(1, 2, parts.hour)) return false;
      if (!format_has('M')) parts.fraction = in.take_fraction(std::chrono::hours{1}, ".,", next);
      return true;
    case 'p':
      parts.is_after_noon = in.take_word("pm");
      return *parts.is_after_noon || in.take_word("am");
    case 'M':
      return in.take_number(1, 2, parts.minute);
    case 'S':
      if (!in.take_number(1, 2, parts.second)) return false;
      if (!format_has('f')) parts.fraction = in.take_fraction(std::chrono::seconds{1}, fraction_marks, next);
      return true;
    case 'f':
      parts.fraction = in.take_decimals(std::chrono::seconds{1});
      return true;
    case 'z': {
      const std::optional<Duration> offset = in.take_offset();
      parts.offset = offset.value_or(Duration::zero());
      return offset.has_value();
    }
    default:
      assert(letter == '%');
      return in.take('%');
  }
}

/// The directives that one stands for.
std::string written_out(char letter) {
  switch (letter) {
    case 'F':
      return "%Y-%m-%d";
    case 'T':
      return "%H:%M:%S";
    case 'B':
      return "%b";
    case 'e':
      return "%d";
    case 'A':
      return "%a";
    default:
      return {'%', letter};
  }
}

}  // namespace

TimeFormat::TimeFormat(std::string_view format) : text_(format) {
  constexpr std::string_view known = "YyGmbBdejVuaAHIpMSfzFT%";
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      pattern_ += format[at];
      continue;
    }
    ++at;
    if (at == format.size() || known.find(format[at]) == std::string_view::npos) {
      throw UsageError(
          syntax::printable(fmt::format("unknown directive '{}'; use %Y %y %m %b %d %j %a %H %I %p %M %S %f %z %F %T",
                                        syntax::slice(format.substr(at - 1), 0, 2))));
    }
    // Seconds may always have a fraction, so this makes it optional, and lets it follow any mark.
    const bool is_usual_fraction = format[at] == 'f' && directives_.ends_with('S') &&
                                   fraction_marks.find(pattern_.back()) != std::string_view::npos;
    if (is_usual_fraction) {
      pattern_.pop_back();
      continue;
    }
    const std::string directives = written_out(format[at]);
    pattern_ += directives;
    for (std::size_t letter = 1; letter < directives.size(); letter += 3) directives_ += directives[letter];
  }

  if (has_any("I") && !has_any("p")) throw UsageError("%I needs %p");
  if (has_any("V") != has_any("G")) throw UsageError("the week %V and its year %G need each other");

  // `%H:%m` would be read, and wrongly.
  for (const std::string_view part : {"YyG", "mbjV", "dju", "HI", "M", "S"}) {
    if (directives_.find_first_of(part) != directives_.find_last_of(part))
      throw UsageError(fmt::format("it gives what %{} does twice; %m is the month, and %M the minute", part.front()));
  }
}

std::optional<Time> TimeFormat::parse(std::string_view text) const {
  TimeScanner in{text};
  TimeParts parts;
  in.skip_spaces();
  for (std::string_view rest = pattern_; !rest.empty();) {
    std::size_t length = 1;
    if (syntax::is_space(rest.front())) {
      in.skip_spaces();
      length += take_short_clock(in, rest.substr(1), parts);
    } else if (rest.front() == '%') {
      length = 2;
      if (!take_directive(in, rest[1], rest.size() > 2 ? rest[2] : '\0', directives_, parts)) return std::nullopt;
    } else if (!in.take(rest.front())) {
      return std::nullopt;
    }
    rest.remove_prefix(length);
  }
  in.skip_spaces();
  const std::optional<std::chrono::sys_days> date = parts.date();
  const std::optional<Duration> time_of_day = parts.time_of_day();
  if (!in.is_at_end() || !date || !time_of_day) return std::nullopt;
  return *date + *time_of_day - parts.offset;
}

std::string TimeFormat::date_order() const {
  std::string order;
  for (const char letter : directives_) {
    if (letter == 'Y' || letter == 'y') order += 'y';
    if (letter == 'm' || letter == 'b') order += 'm';
    if (letter == 'd' || letter == 'j') order += letter;
  }
  return order;
}

std::optional<Duration> parse_offset(std::string_view text) {
  TimeScanner in{text};
  const std::optional<Duration> offset = in.take_offset();
  return in.is_at_end() ? offset : std::nullopt;
}

}  // namespace infuse::base
