#include "io/times.hpp"

#include <charconv>
#include <cmath>
#include <utility>

#include "io/error.hpp"
#include "io/iso_times.hpp"

namespace infuse::io {
namespace {

using Unit = ReadOptions::TimeUnit;

constexpr Time first_time = std::chrono::sys_days{std::chrono::year{0} / 1 / 1},
               end_of_time = std::chrono::sys_days{std::chrono::year{10'000} / 1 / 1};
constexpr std::size_t longest_time = 100;

[[noreturn]] void refuse_time(const std::string& message) { throw BadRecord("", message); }

[[noreturn]] void refuse_count(auto count) {
  refuse_time(fmt::format(
      "as a time, {} is outside the years 0 to 9999; give its unit with --time-unit s|ms|us|ns|excel", count));
}

}  // namespace

TimeParser::TimeParser(const ReadOptions& options, Notify notify)
    : letters_(options.time_format), unit_(options.time_unit), notify_(std::move(notify)) {
  if (!letters_.empty()) format_.emplace(letters_);
  if (!options.time_zone.empty()) local_.emplace(options.time_zone);
}

Time TimeParser::parse(std::string_view text) {
  minute_.reset();
  if (const std::optional<IsoTime> iso = format_ ? std::nullopt : parse_plain_iso(text))
    return instant_of(text, iso->time, iso->has_offset);
  if (const std::optional<Time> counted = format_ ? std::nullopt : parse_number(text)) return *counted;
  const TimeFormat& format = format_ ? *format_ : usual_format(text);
  const std::optional<Time> as_written = text.size() > longest_time ? std::nullopt : format.parse(text);
  if (!as_written || *as_written < first_time - std::chrono::days{1}) {
    refuse_time(
        format_ ? fmt::format("{} does not match --time-format '{}', or there is no such time", excerpt(text), letters_)
                : fmt::format("there is no such date or time as {}", excerpt(text)));
  }
  if (!format.has_year() && !std::exchange(has_told_of_year_, true))
    notify_("--time-format has no year, so it is 1970");
  return instant_of(format.has_seconds_after_minutes() ? text : "", *as_written, format.has_offset());
}

/// The text is for the short cut.
Time TimeParser::instant_of(std::string_view text, Time as_written, bool has_offset) {
  const bool is_local = local_ && !has_offset;
  const Time time = is_local ? local_->instant_of(as_written) : as_written;
  if (!is_local || local_->settles_its_minute())
    remember_minute(text, time - (as_written - std::chrono::floor<std::chrono::minutes>(as_written)));
  return time;
}

const TimeFormat& TimeParser::usual_format(std::string_view text) {
  constexpr std::size_t most_shapes = 1000;
  shape_ = text.substr(0, longest_time + 1);
  std::ranges::replace_if(shape_, is_digit, '0');
  if (const auto known = usual_.find(shape_); known != usual_.end()) return known->second;
  const std::optional<TimeFormat> format = TimeFormat::usual_for(shape_);
  if (!format) refuse_time(advice_on_time(text.substr(0, longest_time)));
  if (usual_.size() == most_shapes) usual_.clear();
  return usual_.emplace(shape_, *format).first->second;
}

void TimeParser::remember_minute(std::string_view text, Time minute) {
  const std::size_t seconds = before_seconds_.size();
  if (text.size() < seconds + 2 || text.find(':') != seconds - 4 || text[seconds - 1] != ':' || text[seconds] > '5' ||
      !is_digit(text[seconds + 1]))
    return;
  text.copy(before_seconds_.data(), seconds);
  text.remove_prefix(seconds + 2);
  if (text.size() > 1 && marks_fraction(text[0]) && is_digit(text[1]))
    text.remove_prefix(std::min(text.find_first_not_of("0123456789", 1), text.size()));
  after_seconds_ = text;
  if (text.empty() || !is_digit(text.front())) minute_ = minute;
}

/// The whole part is read as an integer, since nanoseconds since 1970 have more digits than a double.
std::optional<Time> TimeParser::parse_number(std::string_view text) {
  const char* const end = text.data() + text.size();
  std::int64_t whole = 0;
  double real = 0;
  const auto [point, error] = std::from_chars(text.data(), end, whole);
  if (error == std::errc{} && point == end) {
    if (const std::optional<std::string> letters = has_counted_ || unit_ ? std::nullopt : letters_for_digits(text)) {
      refuse_time(fmt::format(
          "{} may be a date or a count of seconds; say which with --time-format, as in '{}', or with --time-unit s",
          excerpt(text), *letters));
    }
    return from_count(whole, 0, 0);
  }
  if (error == std::errc{} && (*point == '.' || *point == ',') && std::all_of(point + 1, end, is_digit)) {
    for (const char* digit = end; --digit != point;) real = (real + (*digit - '0')) / 10;
    return from_count(whole, text.front() == '-' ? -real : real, static_cast<std::size_t>(end - point - 1));
  }
  const auto [stop, real_error] = std::from_chars(text.data(), end, real);
  if (real_error != std::errc{} || stop != end || !std::isfinite(real)) return std::nullopt;
  return from_number(real);
}

Time TimeParser::from_number(Value number) {
  if (number.type() == Type::integer) return from_count(number.get<std::int64_t>(), 0, 0);
  const auto count = number.get<double>();
  if (std::abs(count) >= 0x1p63) refuse_count(count);
  const std::string digits = unit_ == Unit::excel ? fmt::format("{}", count) : "";
  return from_count(static_cast<std::int64_t>(count), count - std::trunc(count),
                    digits.size() - std::min(digits.size(), digits.find('.') + 1));
}

Time TimeParser::from_count(std::int64_t whole, double fraction, std::size_t decimals) {
  if (!std::exchange(has_counted_, true) && !unit_ && whole >= 30'000 && whole < 60'000) {
    notify_(fmt::format("{} is read as seconds since 1970; if it is a spreadsheet's day number, say --time-unit excel",
                        static_cast<double>(whole) + fraction));
  }
  if (unit_ == Unit::excel) return from_day_number(whole, fraction, decimals);
  if (unit_ == Unit::ns) return Time{std::chrono::floor<Duration>(std::chrono::nanoseconds{whole})};
  const std::int64_t micros_each = unit_ == Unit::us ? 1 : unit_ == Unit::ms ? 1'000 : 1'000'000;
  if (whole < first_time.time_since_epoch().count() / micros_each ||
      whole >= end_of_time.time_since_epoch().count() / micros_each) {
    refuse_count(whole);
  }
  return Time{Duration{whole * micros_each + std::llround(fraction * static_cast<double>(micros_each))}};
}

/// A third of a day has no exact decimals, so it is the whole second wherever that would be written so.
Time TimeParser::from_day_number(std::int64_t days, double fraction, std::size_t decimals) {
  using Seconds = std::chrono::duration<double>;
  constexpr Time day_zero = std::chrono::sys_days{std::chrono::year{1899} / 12 / 30};
  constexpr std::int64_t first_agreed = 61;  // spreadsheets differ on whether 1900 was a leap year
  if (days < first_agreed || days >= (end_of_time - day_zero) / std::chrono::days{1})
    refuse_time(fmt::format("{} is no spreadsheet's day number between March 1900 and the year 9999", days));
  const Seconds in_day = fraction * std::chrono::days{1},
                precision = 0.5 * std::pow(10.0, -static_cast<double>(decimals)) * std::chrono::days{1};
  const auto second = std::chrono::round<std::chrono::seconds>(in_day);
  const Time local =
      day_zero + std::chrono::days{days} +
      (std::chrono::abs(in_day - second) <= precision ? second : std::chrono::round<std::chrono::milliseconds>(in_day));
  return local_ ? local_->instant_of(local) : local;
}

}  // namespace infuse::io
