#include "read/time/times.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "read/error.hpp"
#include "read/time/iso_times.hpp"

namespace infuse::io {
namespace {

using base::TimeFormat;

/// After so many numbers that can only be seconds, one that looks like a date does so by chance.
constexpr std::uint64_t enough_seconds = 100;

constexpr std::string_view day_number = "excel";

/// Seconds that are further from 1970 than the year 2200 are likelier to be in another unit.
bool is_likely_as_seconds(const TimeCount& count) {
  constexpr std::int64_t furthest = 7'258'118'400;
  return count.whole > -furthest && count.whole < furthest;
}

/// The other things than a count from 1970 that a number could be: formats of dates, and a spreadsheet's day number.
std::vector<std::string> date_readings_of(const TimeCount& count) {
  constexpr std::int64_t day_in_1982 = 30'000;
  constexpr std::int64_t day_in_2064 = 60'000;
  std::vector<std::string> readings;
  if (count.whole >= day_in_1982 && count.whole < day_in_2064) readings.emplace_back(day_number);
  for (const TimeFormat* format : date_formats_of(count.whole)) {
    if (count.fraction == 0 || format->text().ends_with("%S")) readings.push_back(format->text());
  }
  return readings;
}

/// `'%d/%m/%Y' (2026-04-03T00:00:00.000Z)`
std::string offer(const TimeFormat& format, std::string_view text) {
  return fmt::format("'{}' ({})", format.text(), to_string(format.parse(text).value()));
}

std::string offer(TimeUnit unit, const TimeCount& count) {
  return fmt::format("{} ({})", name_of(unit), to_string(count.as(unit).value()));
}

[[noreturn]] void refuse_count(const TimeCount& count, const std::vector<std::string>& date_readings) {
  std::vector<std::string> formats;
  std::vector<std::string> units;
  for (const TimeUnit unit : {TimeUnit::s, TimeUnit::ms, TimeUnit::us, TimeUnit::ns}) {
    if (count.as(unit) && (unit == TimeUnit::s || !is_likely_as_seconds(count))) units.push_back(offer(unit, count));
  }
  for (const std::string& reading : date_readings) {
    if (reading == day_number) {
      units.push_back("--time-unit " + offer(TimeUnit::excel, count));
    } else {
      formats.push_back(offer(TimeFormat{reading}, count.text()));
    }
  }
  const std::string by_unit = fmt::format("--time-unit {}", fmt::join(units, " or "));
  if (date_readings.empty()) {
    throw BadRecord(fmt::format("as a time, {} is {}; give its unit with {}, or in the rule file", count.text(),
                                count.as(TimeUnit::s) ? "centuries from now" : "outside the years 0 to 9999", by_unit));
  }
  const std::string by_format =
      formats.empty() ? "" : fmt::format("--time-format, as in {}, or with ", fmt::join(formats, " or "));
  throw BadRecord(fmt::format("'{}' may be a date or a count of seconds; say which with {}{}, or in the rule file",
                              count.text(), by_format, by_unit));
}

[[noreturn]] void refuse_text(std::string_view text, const std::vector<const TimeCandidate*>& fitting) {
  std::vector<std::string> offers;
  bool is_day_or_month = true;
  for (const TimeCandidate* candidate : fitting) {
    offers.push_back(offer(candidate->format, text));
    is_day_or_month &= candidate->reading == "dmy" || candidate->reading == "mdy";
  }
  throw BadRecord(fmt::format("{} {}; say which with --time-format or in the rule file, as in {}", excerpt(text),
                              is_day_or_month ? "may have its day or its month first" : "can be read in several ways",
                              fmt::join(offers, " or ")));
}

/// For a spreadsheet's day number to which a clock was joined. Any other text stays as it is.
std::string with_day_number_as_date(std::string_view text) {
  const std::size_t space = std::min(text.find(' '), text.size());
  const std::optional<TimeCount> count = TimeCount::parse(text.substr(0, space));
  const std::optional<Time> day = count && count->fraction == 0 ? count->as(TimeUnit::excel) : std::nullopt;
  if (!day) return std::string{start_of_interval(text)};
  const std::string midnight = to_string(*day);
  return midnight.substr(0, midnight.find('T')).append(text.substr(space));
}

const std::string& text_of(const TimeCandidate& candidate) { return candidate.format.text(); }

/// Whether a number could have been written in the format.
bool has_only_digits(const TimeFormat& format) {
  return format.text().find_first_not_of("%YymdjHMSf.") == std::string::npos;
}

}  // namespace

TimeParser::TimeParser(const FieldReading& reading, Notify notify, LookAhead look_ahead)
    : unit_(reading.time_unit),
      notify_(notify ? std::move(notify) : [](const std::string&) {}),
      look_ahead_(look_ahead ? std::move(look_ahead) : [](const CellVisitor&) {}) {
  try {
    if (!reading.time_format.empty()) format_.emplace(reading.time_format);
  } catch (const UsageError& fault) {
    throw UsageError(fmt::format("--time-format: {}", fault.what()));
  }
  if (!reading.time_zone.empty()) local_.emplace(reading.time_zone);
}

Time TimeParser::parse(std::string_view text) {
  if (expected_again_) {
    const auto [expected, time] = *std::exchange(expected_again_, std::nullopt);
    if (text == expected) return time;
  }
  minute_.reset();
  if (format_) return parse_as(text, *format_);
  if (const std::optional<IsoTime> iso = parse_plain_iso(text)) return instant_of(text, iso->time, iso->has_offset);
  if (const std::optional<TimeCount> count = TimeCount::parse(text)) return from_count(*count);
  if (unit_ == TimeUnit::excel) return parse_by_shape(with_day_number_as_date(text));
  return parse_by_shape(start_of_interval(text));
}

bool TimeParser::could_read(std::string_view text) {
  if (format_ ? format_->parse(text).has_value() : TimeCount::parse(text).has_value()) return true;
  const TimeKinds kinds = time_kinds_of(text, candidates_);
  return kinds.is_date || kinds.is_clock || kinds.is_whole_time;
}

Time TimeParser::parse_as(std::string_view text, const TimeFormat& format) {
  const std::optional<Time> as_written = format.parse(text);
  if (!as_written) {
    throw BadRecord(
        fmt::format("{} does not match the format '{}', or there is no such time", excerpt(text), format.text()));
  }
  if (!format.has_year() && !has_told_of_year_) {
    has_told_of_year_ = true;
    notify_("its format has no year, so that is 1970");
  }
  return instant_of(format.has_usual_clock() ? text : "", *as_written, format.has_offset());
}

Time TimeParser::parse_by_shape(std::string_view text) {
  if (!reading_ && candidates_.of(text).size() > 1) settle_reading(text, std::vector{candidates_.of(text)});
  const std::vector<TimeCandidate>& candidates = candidates_.of(text);
  if (candidates.empty()) {
    if (time_kinds_of(text, candidates_).is_clock)
      throw BadRecord(fmt::format("{} has no date; join two columns as in --map at=Date+Time", excerpt(text)));
    throw BadRecord(fmt::format(
        "{} is not a time like 2026-04-03T16:00:00Z; describe its form with --time-format or in the rule file",
        excerpt(text)));
  }
  if (const auto settled = std::ranges::find(candidates, reading_, &TimeCandidate::reading);
      settled != candidates.end())
    return parse_as(text, settled->format);

  std::vector<const TimeCandidate*> fitting;
  for (const TimeCandidate& candidate : candidates) {
    if (candidate.format.parse(text)) fitting.push_back(&candidate);
  }
  if (fitting.empty()) throw BadRecord(fmt::format("there is no such date or time as {}", excerpt(text)));
  if (fitting.size() > 1) refuse_text(text, fitting);

  // While the form is open, the short cut must not hide the next cells from the evidence.
  const TimeFormat& format = fitting.front()->format;
  return instant_of(candidates.size() == 1 && format.has_usual_clock() ? text : "", *format.parse(text),
                    format.has_offset());
}

/// A cell that only repeats the one before says nothing new, and a refused one may be read twice.
bool TimeParser::is_new_evidence(std::string_view text) {
  if (text == last_evidence_) return false;
  last_evidence_ = text;
  return true;
}

void TimeParser::settle_reading(std::string_view text, const std::vector<TimeCandidate>& candidates) {
  const std::uint64_t cells_before = text_evidence_.cells();
  if (!has_looked_at_texts_) {
    look_ahead_([&](std::string_view cell) {
      // A cell in a form that leaves no doubt, such as ISO's, says nothing about the others.
      const std::vector<TimeCandidate>& own = candidates_.of(cell);
      if (own.size() > 1 || (own.size() == 1 && std::ranges::count(candidates, own.front().format.text(), text_of) > 0))
        text_evidence_.add(cell, own);
      return !text_evidence_.is_conclusive(candidates);
    });
    has_looked_at_texts_ = true;
  }

  // A look ahead shows this cell too.
  if (is_new_evidence(text) && text_evidence_.cells() == cells_before) text_evidence_.add(text, candidates);
  reading_ = text_evidence_.only_reading(candidates);
  if (!reading_) return;
  const TimeFormat& format = std::ranges::find(candidates, *reading_, &TimeCandidate::reading)->format;
  notify_(fmt::format("it is read as '{}', the only form that fits its rows", format.text()));
}

/// The text is for the short cut.
Time TimeParser::instant_of(std::string_view text, Time as_written, bool has_offset) {
  const bool is_local = local_ && !has_offset;
  last_ = is_local ? local_->instant_of(as_written, own_time_ ? own_time_->last_ : std::nullopt) : as_written;
  if (!is_local && !is_followed_) known_days_.remember(text, as_written, *last_);
  if (!is_local || local_->settles_its_minute())
    remember_minute(text, *last_ - (as_written - std::chrono::floor<std::chrono::minutes>(as_written)));
  return *last_;
}

void TimeParser::remember_minute(std::string_view text, Time minute) {
  const std::size_t seconds = before_seconds_.size();
  if (text.size() < seconds + 2 || text.find(':') != seconds - 4 || text[seconds - 1] != ':' || text[seconds] > '5' ||
      !is_digit(text[seconds + 1]))
    return;

  // The end of a day has no later seconds.
  if (text[seconds - 6] == '2' && text[seconds - 5] == '4') return;
  text.copy(before_seconds_.data(), seconds);
  text.remove_prefix(seconds + 2);
  if (text.size() > 1 && marks_fraction(text[0]) && is_digit(text[1]))
    text.remove_prefix(std::min(text.find_first_not_of("0123456789", 1), text.size()));

  // A second clock is the real one, after a date that was written as midnight.
  if (std::ranges::count(text, ':') > 1) return;
  after_seconds_ = text;
  if (text.empty() || !is_digit(text.front())) minute_ = minute;
}

Time TimeParser::from_number(Value number) {
  const TimeCount count = TimeCount::of(number);
  if (format_ && !unit_ && has_only_digits(*format_)) return parse_as(count.text(), *format_);
  return from_count(count);
}

Time TimeParser::from_unix_time(std::int64_t count) {
  constexpr std::int64_t seconds_to_1973 = 100'000'000;
  if (unit_) return in_unit({count}, *unit_);
  std::int64_t seconds = count;
  for (const TimeUnit unit : {TimeUnit::s, TimeUnit::ms, TimeUnit::us}) {
    if (seconds >= seconds_to_1973 && is_likely_as_seconds({seconds})) return in_unit({count}, unit);
    seconds /= 1000;
  }
  return in_unit({count}, TimeUnit::ns);
}

std::optional<TimeUnit> TimeParser::settled_unit() const {
  if (format_ || is_followed_) return std::nullopt;
  if (unit_) return unit_;
  return !digits_format_ && plain_seconds_ >= enough_seconds ? std::optional{TimeUnit::s} : std::nullopt;
}

Time TimeParser::from_count(const TimeCount& count) {
  if (unit_) return in_unit(count, *unit_);
  if (digits_format_) return parse_as(count.text(), *digits_format_);
  return plain_seconds_ >= enough_seconds ? in_unit(count, TimeUnit::s) : settle_count(count);
}

Time TimeParser::in_unit(const TimeCount& count, TimeUnit unit) {
  const std::optional<Time> time = count.as(unit);
  if (!time && unit == TimeUnit::excel)
    throw BadRecord(fmt::format("{} is no spreadsheet's day number between March 1900 and the year 9999", count.whole));
  if (!time) refuse_count(count, {});
  return instant_of("", *time, unit != TimeUnit::excel);
}

Time TimeParser::settle_count(const TimeCount& count) {
  std::vector<std::string> readings = date_readings_of(count);
  const std::uint64_t cells_before = number_evidence_.cells();
  if (!readings.empty() && !has_looked_at_numbers_) look_ahead_at_counts();
  if (is_new_evidence(count.text()) && number_evidence_.cells() == cells_before) number_evidence_.add_number(readings);
  std::erase_if(readings, [this](const std::string& reading) { return !number_evidence_.fits_nearly_all(reading); });

  if (readings.empty() && (is_likely_as_seconds(count) || plain_seconds_ > 0)) {
    const Time time = in_unit(count, TimeUnit::s);
    ++plain_seconds_;
    return time;
  }
  if (readings.empty() && !count.as(TimeUnit::us)) {
    unit_ = TimeUnit::ns;
    return in_unit(count, *unit_);
  }
  if (is_likely_as_seconds(count)) refuse_count(count, readings);

  // Among dates, one cell may decide.
  const auto has_misfits = [this](const std::string& reading) { return number_evidence_.misfits(reading) > 0; };
  if (!std::ranges::all_of(readings, has_misfits)) std::erase_if(readings, has_misfits);
  if (readings.size() != 1) refuse_count(count, readings);
  digits_format_.emplace(readings.front());
  notify_(fmt::format("it is read as '{}', the only form that fits its rows", readings.front()));
  return parse_as(count.text(), *digits_format_);
}

void TimeParser::look_ahead_at_counts() {
  // Dates of ten digits are a few in a hundred of such numbers, so that many cells are enough to tell.
  constexpr std::uint64_t enough_cells = 10'000;
  look_ahead_([&](std::string_view cell) {
    if (const std::optional<TimeCount> count = TimeCount::parse(cell))
      number_evidence_.add_number(date_readings_of(*count));
    return number_evidence_.cells() < enough_cells;
  });
  has_looked_at_numbers_ = true;
}

}  // namespace infuse::io
