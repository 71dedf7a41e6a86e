#include "io/times.hpp"

#include <charconv>
#include <cmath>
#include <cstring>

#include "io/error.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

using namespace std::chrono;

constexpr Time first_time = sys_days{year{0} / 1 / 1}, end_of_time = sys_days{year{10'000} / 1 / 1};

/// Takes the parts of a time off the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  /// The usual forms: a year first, or `31.12.2026`; then perhaps a time of day; then perhaps a zone.
  bool usual() {
    const Scanner start = *this;
    if (rest_.size() > 8 && rest_[8] == 'T' && formatted("%Y%m%dT%H%M%S"))
      return rest_.empty() || (zone() && rest_.empty());
    *this = start;
    if (!(number(year_, 4, 4) && any_of("-/.") && number(month_, 1, 2) && any_of("-/.") && number(day_, 1, 2))) {
      *this = start;
      if (!(number(day_, 1, 2) && any_of(".") && number(month_, 1, 2) && any_of(".") && number(year_, 4, 4)))
        return false;
    }
    if (rest_.empty()) return true;
    if (!(any_of("Tt ") && blanks() && number(hour_, 1, 2) && any_of(":") && number(minute_, 2, 2))) return false;
    if (any_of(":") && !seconds_and_fraction()) return false;
    blanks();
    meridiem();
    return blanks() && (rest_.empty() || zone()) && rest_.empty();
  }

  bool formatted(std::string_view format) {
    for (std::size_t at = 0; at < format.size(); ++at) {
      const bool matched = format[at] == '%'   ? directive(format[++at], format.find("%f") != std::string_view::npos)
                           : format[at] == ' ' ? blanks()
                                               : any_of(format.substr(at, 1));
      if (!matched) return false;
    }
    return true;
  }

  bool seconds_and_fraction() { return number(second_, 2, 2) && (!any_of(".,:") || fraction()); }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_plain_utc() const { return offset_ == 0 && !twelve_hour_; }
  [[nodiscard]] Duration within_minute() const { return seconds{second_} + Duration{micros_}; }

  /// Nothing if there is no such date or time of day.
  [[nodiscard]] std::optional<Time> time() const {
    const year_month_day date{year{year_}, month{static_cast<unsigned>(month_)}, day{static_cast<unsigned>(day_)}};
    if (!date.ok() || hour_ > 23 || minute_ > 59 || second_ > 60) return std::nullopt;
    return sys_days{date} + hours{hour_} + minutes{minute_ - offset_} + within_minute();
  }

 private:
  bool directive(char letter, bool fraction_is_separate) {
    switch (letter) {
      case 'Y':
        return number(year_, 4, 4);
      case 'y':
        return number(year_, 2, 2) && (year_ += year_ < 69 ? 2000 : 1900) != 0;
      case 'm':
        return number(month_, 1, 2);
      case 'b':
      case 'B':
        return month_name();
      case 'd':
      case 'e':
        return blanks() && number(day_, 1, 2);
      case 'H':
      case 'I':
        return number(hour_, 1, 2);
      case 'M':
        return number(minute_, 1, 2);
      case 'S':
        return number(second_, 1, 2) && (fraction_is_separate || !any_of(".,:") || fraction());
      case 'f':
        return fraction();
      case 'p':
        return meridiem();
      case 'z':
        return zone();
      case 'a':
      case 'A':
        return letters().size() >= 3;
      case 'F':
        return formatted("%Y-%m-%d");
      case 'T':
        return formatted("%H:%M:") && directive('S', fraction_is_separate);
      default:
        return any_of("%");
    }
  }

  bool number(int& value, std::size_t fewest, std::size_t most) {
    std::size_t count = 0;
    for (value = 0; count < std::min(most, rest_.size()) && is_digit(rest_[count]); ++count)
      value = value * 10 + rest_[count] - '0';
    rest_.remove_prefix(count);
    return count >= fewest;
  }

  /// Digits past the microsecond are dropped.
  bool fraction() {
    constexpr std::array scale{0, 100'000, 10'000, 1'000, 100, 10, 1};
    const std::size_t before = rest_.size();
    if (!number(micros_, 1, 6)) return false;
    micros_ *= scale[before - rest_.size()];
    while (!rest_.empty() && is_digit(rest_.front())) rest_.remove_prefix(1);
    return true;
  }

  bool zone() {
    if (word("UTC") || word("GMT") || word("Z")) {
      if (rest_.empty() || (rest_.front() != '+' && rest_.front() != '-')) return true;
    }
    const int sign = rest_.starts_with('-') ? -1 : 1;
    int zone_hours = 0, zone_minutes = 0;
    if (!any_of("+-") || !number(zone_hours, 1, 2)) return false;
    if ((any_of(":") || (!rest_.empty() && is_digit(rest_.front()))) && !number(zone_minutes, 2, 2)) return false;
    offset_ = sign * (zone_hours * 60 + zone_minutes);
    return zone_hours < 24 && zone_minutes < 60;
  }

  bool meridiem() {
    if (hour_ < 1 || hour_ > 12) return false;
    const bool afternoon = word("PM");
    twelve_hour_ = afternoon || word("AM");
    if (twelve_hour_) hour_ = hour_ % 12 + (afternoon ? 12 : 0);
    return twelve_hour_;
  }

  bool month_name() {
    constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                     "may",       "june",     "july",     "august",
                                                     "september", "october",  "november", "december"};
    const std::string_view given = letters();
    const auto abbreviates = [given](std::string_view name) {
      return same_ignoring_case(given, name.substr(0, given.size()));
    };
    month_ = static_cast<int>(std::ranges::find_if(names, abbreviates) - names.begin()) + 1;
    return given.size() >= 3 && month_ <= 12;
  }

  std::string_view letters() {
    const std::string_view taken{
        rest_.begin(), std::ranges::find_if(rest_, [](char c) { return to_lower(c) < 'a' || to_lower(c) > 'z'; })};
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool word(std::string_view wanted) {
    if (!same_ignoring_case(rest_.substr(0, wanted.size()), wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  bool any_of(std::string_view characters) {
    if (rest_.empty() || std::ranges::count(characters, rest_.front()) == 0) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool blanks() {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
    return true;
  }

  std::string_view rest_;
  int year_ = 1970, month_ = 1, day_ = 1, hour_ = 0, minute_ = 0, second_ = 0, micros_ = 0;
  int offset_ = 0;  // minutes east
  bool twelve_hour_ = false;
};

[[noreturn]] void refuse(const std::string& message) { throw BadRecord("", message); }

[[noreturn]] void refuse_count(auto count) {
  refuse(fmt::format("as a time, {} is outside the years 0 to 9999; give its unit with --time-unit s|ms|us|ns", count));
}

/// Like 20260403, perhaps with a time of day after it.
bool looks_like_date(std::string_view digits) {
  Scanner scanner{digits};
  const bool sized = digits.size() == 8 || digits.size() == 12 || digits.size() == 14;
  return sized && (digits.starts_with("19") || digits.starts_with("20")) && std::ranges::all_of(digits, is_digit) &&
         scanner.formatted("%Y%m%d") && scanner.time();
}

[[noreturn]] void refuse_unusual(std::string_view text) {
  for (const char* date : {"%d/%m/%y", "%d-%m-%y"}) {
    if (Scanner{text}.formatted(date)) {
      refuse(
          fmt::format("{} may have its day or its month first; say which with --time-format, as in '%d/%m/%Y %H:%M:%S'",
                      excerpt(text)));
    }
  }
  refuse(
      fmt::format("{} is not a time like 2026-04-03T16:00:00Z; describe its form with --time-format", excerpt(text)));
}

}  // namespace

std::optional<std::string> fault_in_time_format(std::string_view format) {
  constexpr std::string_view known = "YymbBdeHIMSfpzaAFT%";
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || known.find(format[at + 1]) == std::string_view::npos) {
      return fmt::format("unknown directive {}; use %Y %y %m %b %d %a %H %I %p %M %S %f %z %F %T",
                         excerpt(format.substr(at, 2)));
    }
  }
  // `%H:%m` would be read, and wrongly.
  for (const std::string_view part : {"YyF", "mbBF", "deF", "HIT", "MT", "ST"}) {
    std::size_t uses = 0;
    for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2))
      uses += std::ranges::count(part, format[at + 1]);
    if (uses > 1) return fmt::format("it gives what %{} does twice; %m is the month, and %M the minute", part.front());
  }
  if (format.find("%I") != std::string_view::npos && format.find("%p") == std::string_view::npos) return "%I needs %p";
  return std::nullopt;
}

Time TimeParser::parse(std::string_view text) {
  const std::size_t shared = minute_text_.size();
  Scanner scanner{text};
  if (!options_.format.empty()) {
    if (!scanner.formatted(options_.format) || !scanner.rest().empty()) {
      refuse(fmt::format("{} does not match --time-format '{}'", excerpt(text), options_.format));
    }
  } else if (!scanner.usual()) {
    if (!has_counted_ && !options_.unit && looks_like_date(text)) {
      refuse(fmt::format(
          "{} may be a date or a count of seconds; say which with --time-format, as in %Y%m%d, or --time-unit s",
          excerpt(text)));
    }
    const std::optional<Time> counted = parse_number(text);
    if (!counted) refuse_unusual(text);
    has_counted_ = true;
    return *counted;
  }
  const std::optional<Time> time = scanner.time();
  if (!time) refuse(fmt::format("there is no such date or time as {}", excerpt(text)));
  if (options_.format.empty() && scanner.is_plain_utc() && text.size() > shared && text.find(':') == shared - 4 &&
      text[shared - 1] == ':') {
    text.copy(minute_text_.data(), shared);
    minute_ = *time - scanner.within_minute();
  }
  return *time;
}

/// The whole part is read as an integer, since nanoseconds since 1970 have more digits than a double.
std::optional<Time> TimeParser::parse_number(std::string_view text) const {
  const char* const end = text.data() + text.size();
  std::int64_t whole = 0;
  double real = 0;
  const auto [point, error] = std::from_chars(text.data(), end, whole);
  if (error == std::errc{} && point == end) return from_count(whole);
  if (error == std::errc{} && (*point == '.' || *point == ',') && std::all_of(point + 1, end, is_digit)) {
    for (const char* digit = end; --digit != point;) real = (real + (*digit - '0')) / 10;
    return from_count(whole, text.front() == '-' ? -real : real);
  }
  const auto [stop, real_error] = std::from_chars(text.data(), end, real);
  if (real_error != std::errc{} || stop != end || !std::isfinite(real)) return std::nullopt;
  return from_count(real);
}

Time TimeParser::from_count(std::int64_t whole, double fraction) const {
  const std::int64_t micros_each = duration_cast<Duration>(options_.unit.value_or(seconds{1})).count();
  if (micros_each == 0) return Time{floor<Duration>(nanoseconds{whole})};
  if (whole < first_time.time_since_epoch().count() / micros_each ||
      whole >= end_of_time.time_since_epoch().count() / micros_each) {
    refuse_count(whole);
  }
  return Time{Duration{whole * micros_each + std::llround(fraction * static_cast<double>(micros_each))}};
}

Time TimeParser::from_count(double count) const {
  if (std::abs(count) >= 0x1p63) refuse_count(count);
  return from_count(static_cast<std::int64_t>(count), count - std::trunc(count));
}

}  // namespace infuse::io
