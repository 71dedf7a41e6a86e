#include "read/time/iso_times.hpp"

#include <algorithm>

#include "read/text.hpp"

namespace infuse::io {
namespace {

/// One of the marks, and then two digits.
bool take_pair(std::string_view& text, std::string_view marks, int most, int& number) {
  if (text.size() < 3 || std::ranges::count(marks, text[0]) == 0 || !is_digit(text[1]) || !is_digit(text[2]))
    return false;
  number = (text[1] - '0') * 10 + text[2] - '0';
  if (number > most) return false;
  text.remove_prefix(3);
  return true;
}

Duration take_fraction(std::string_view& text) {
  Duration fraction{0}, unit = std::chrono::seconds{1};
  if (text.size() < 2 || text[0] != '.' || !is_digit(text[1])) return fraction;
  for (text.remove_prefix(1); !text.empty() && is_digit(text[0]); text.remove_prefix(1))
    fraction += (unit /= 10) * (text[0] - '0');
  return fraction;
}

}  // namespace

std::optional<IsoTime> parse_plain_iso(std::string_view text) {
  using namespace std::chrono;
  constexpr std::string_view shortest = "2026-04-03T16:00", longest = "2026-04-03T16:00:00.123456789+02:00";
  if (text.size() < shortest.size() || text.size() > longest.size()) return std::nullopt;

  int years = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0;
  for (const char digit : text.substr(0, 4)) {
    if (!is_digit(digit)) return std::nullopt;
    years = years * 10 + digit - '0';
  }
  text.remove_prefix(4);
  if (!take_pair(text, "-/", 12, month) || !take_pair(text, "-/", 31, day) || !take_pair(text, "T ", 23, hour) ||
      !take_pair(text, ":", 59, minute))
    return std::nullopt;
  const year_month_day date = year{years} / month / day;
  if (!date.ok()) return std::nullopt;

  Time time = sys_days{date} + hours{hour} + minutes{minute};
  if (take_pair(text, ":", 59, second)) time += seconds{second} + take_fraction(text);
  if (text.empty() || text == "Z") return IsoTime{time, !text.empty()};

  const int sign = text[0] == '-' ? -1 : 1;
  if (!take_pair(text, "+-", 23, hour) || !take_pair(text, ":", 59, minute) || !text.empty()) return std::nullopt;
  return IsoTime{time - sign * (hours{hour} + minutes{minute}), true};
}

}  // namespace infuse::io
