#include "read/time/time_counts.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "read/error.hpp"
#include "read/text.hpp"
#include "syntax/numbers.hpp"

namespace infuse::io {
namespace {

constexpr Time first_time = std::chrono::sys_days{std::chrono::year{0} / 1 / 1};
constexpr Time end_of_time = std::chrono::sys_days{std::chrono::year{10'000} / 1 / 1};

/// A third of a day has no exact decimals, so it is the whole second wherever that would be written so.
std::optional<Time> from_day_number(const TimeCount& days) {
  using Seconds = std::chrono::duration<double>;
  constexpr Time day_zero = std::chrono::sys_days{std::chrono::year{1899} / 12 / 30};
  constexpr std::int64_t first_agreed = 61;  // Spreadsheets differ on whether 1900 was a leap year.
  if (days.whole < first_agreed || days.whole >= (end_of_time - day_zero) / std::chrono::days{1}) return std::nullopt;
  const Seconds in_day = days.fraction * std::chrono::days{1};
  const Seconds precision = 0.5 * std::pow(10.0, -static_cast<double>(days.decimals)) * std::chrono::days{1};
  const auto second = std::chrono::round<std::chrono::seconds>(in_day);
  return day_zero + std::chrono::days{days.whole} +
         (std::chrono::abs(in_day - second) <= precision ? second
                                                         : std::chrono::round<std::chrono::milliseconds>(in_day));
}

}  // namespace

std::optional<TimeCount> TimeCount::parse(std::string_view text) {
  const char* const end = text.data() + text.size();
  std::int64_t whole = 0;
  double real = 0;
  const auto [point, error] = std::from_chars(text.data(), end, whole);
  if (error == std::errc{} && point == end) return TimeCount{whole};
  if (error == std::errc{} && (*point == '.' || *point == ',') && std::all_of(point + 1, end, is_digit)) {
    for (const char* digit = end - 1; digit != point; --digit) real = (real + (*digit - '0')) / 10;
    return TimeCount{whole, text.front() == '-' ? -real : real, static_cast<std::size_t>(end - point - 1)};
  }
  const auto [stop, real_error] = syntax::read_number(text, real);
  if (real_error != std::errc{} || stop != end || !(std::abs(real) < 0x1p63)) return std::nullopt;
  return of(real);
}

TimeCount TimeCount::of(Value number) {
  if (number.type() == Type::integer) return {number.get<std::int64_t>()};
  const auto real = number.get<double>();
  if (!(std::abs(real) < 0x1p63)) throw BadRecord(fmt::format("as a time, {} is outside the years 0 to 9999", real));

  // Only a spreadsheet's day number needs its decimals counted, and that is slow.
  constexpr double largest_day_number = 3e6;
  const std::string digits = real < largest_day_number ? fmt::format("{}", real) : "";
  const std::size_t point = digits.find('.');
  return {static_cast<std::int64_t>(real), real - std::trunc(real),
          point == std::string::npos ? 0 : digits.size() - point - 1};
}

std::optional<Time> TimeCount::as(TimeUnit unit) const {
  if (unit == TimeUnit::excel) return from_day_number(*this);
  if (unit == TimeUnit::ns) return Time{std::chrono::floor<Duration>(std::chrono::nanoseconds{whole})};
  const std::int64_t micros_each = unit == TimeUnit::us ? 1 : unit == TimeUnit::ms ? 1'000 : 1'000'000;
  if (whole < first_time.time_since_epoch().count() / micros_each ||
      whole >= end_of_time.time_since_epoch().count() / micros_each)
    return std::nullopt;
  return Time{Duration{whole * micros_each + std::llround(fraction * static_cast<double>(micros_each))}};
}

std::string TimeCount::text() const {
  return fraction == 0
             ? std::to_string(whole)
             : fmt::format("{:.{}f}", static_cast<double>(whole) + fraction, std::clamp<std::size_t>(decimals, 1, 9));
}

std::string_view name_of(TimeUnit unit) {
  constexpr std::array<std::string_view, 5> names{"s", "ms", "us", "ns", "excel"};
  return names.at(static_cast<std::size_t>(unit));
}

}  // namespace infuse::io
