#include "suggest/time_column.hpp"

#include <array>

#include "read/folding.hpp"
#include "read/text.hpp"

namespace infuse::suggest {
namespace {

using Parts = std::vector<const ColumnProfile*>;

// These are September 2001 and the year 2100, in seconds since 1970.
constexpr double first_likely_second = 1e9;
constexpr double last_likely_second = 4.1e9;

bool mostly(const ColumnProfile& column, std::uint64_t ColumnProfile::*kind) {
  return !column.holds_numbers() && 2 * (column.*kind) > column.judged;
}

bool is_named_as_time(const ColumnProfile& column) {
  const std::string name = io::letters_and_digits(column.name);
  return name.starts_with("time") || name.ends_with("timestamp") || column.name.ends_with("_at") ||
         io::is_one_of(name,
                       {"at", "t", "ts", "date", "datetime", "epoch", "unixtime", "seconds", "millis", "elapsed"});
}

/// A file that is grouped by device starts again a few times.
bool goes_one_way(const ColumnProfile& column) {
  const auto [fewer, more] = std::minmax(column.rises, column.falls);
  return more > 20 * fewer;
}

/// The unit in which the numbers are instants of this century.
std::optional<TimeUnit> unit_since_1970(const ColumnProfile& column) {
  double middle = column.last_number;
  for (const TimeUnit unit : {TimeUnit::s, TimeUnit::ms, TimeUnit::us, TimeUnit::ns}) {
    if (middle >= first_likely_second && middle <= last_likely_second) return unit;
    middle /= 1000;
  }
  return std::nullopt;
}

const ColumnProfile* fullest(const std::vector<ColumnProfile>& columns, const auto& fits) {
  const ColumnProfile* best = nullptr;
  for (const ColumnProfile& column : columns) {
    if (fits(column) && (best == nullptr || column.cells > best->cells + best->cells / 100)) best = &column;
  }
  return best;
}

Parts written_times(const std::vector<ColumnProfile>& columns) {
  const auto is_date = [](const ColumnProfile& column) {
    return mostly(column, &ColumnProfile::dates) || (column.judged > 0 && column.midnights == column.judged);
  };
  const auto is_whole = [&](const ColumnProfile& column) {
    return mostly(column, &ColumnProfile::whole_times) && !is_date(column);
  };

  // An export may repeat the bounds of its query in every row.
  const ColumnProfile* whole =
      fullest(columns, [&](const ColumnProfile& column) { return is_whole(column) && column.words.size() > 1; });
  if (whole == nullptr) whole = fullest(columns, is_whole);
  if (whole != nullptr) return {whole};

  const ColumnProfile* const date = fullest(columns, is_date);
  if (date == nullptr) return {};
  const ColumnProfile* const clock = fullest(columns, [date](const ColumnProfile& column) {
    return &column != date && mostly(column, &ColumnProfile::clocks);
  });
  return clock == nullptr ? Parts{date} : Parts{date, clock};
}

struct CalendarPart {
  std::array<std::string_view, 2> names;
  std::string_view directive;
};

constexpr std::array<CalendarPart, 6> calendar{{{{"year", "yyyy"}, "%Y"},
                                                {{"month", "mo"}, "%m"},
                                                {{"day", "dd"}, "%d"},
                                                {{"hour", "hh"}, "%H"},
                                                {{"minute", "min"}, "%M"},
                                                {{"second", "sec"}, "%S"}}};

bool is_part(const ColumnProfile& column, const CalendarPart& part) {
  return column.holds_numbers() && std::ranges::count(part.names, io::letters_and_digits(column.name)) > 0;
}

Parts calendar_columns(const std::vector<ColumnProfile>& columns) {
  constexpr std::size_t parts_of_a_date = 3;
  Parts parts;
  for (const CalendarPart& part : calendar) {
    const ColumnProfile* const found = fullest(columns, [&](const ColumnProfile& own) { return is_part(own, part); });
    if (found == nullptr) break;
    parts.push_back(found);
  }
  return parts.size() < parts_of_a_date ? Parts{} : parts;
}

Parts counted_times(const std::vector<ColumnProfile>& columns) {
  const ColumnProfile* found = fullest(columns, [](const ColumnProfile& column) {
    return column.holds_numbers() && is_named_as_time(column) && (goes_one_way(column) || unit_since_1970(column));
  });
  if (found != nullptr) return {found};
  found = fullest(columns, [&](const ColumnProfile& column) {
    const bool is_first =
        &column == &columns.front() && !column.numbers_the_rows() && 2 * column.rises > column.numbers;
    return column.holds_numbers() && goes_one_way(column) && (is_first || unit_since_1970(column));
  });
  return found == nullptr ? Parts{} : Parts{found};
}

/// A later file may have too few days to show whether the day or the month comes first, so that is declared.
std::string format_of(const Parts& parts) {
  std::string format;
  for (std::size_t place = 0; parts.size() > 2 && place < std::min(parts.size(), calendar.size()); ++place) {
    if (!is_part(*parts[place], calendar.at(place))) return "";
    format.append(place == 0 ? "" : " ").append(calendar.at(place).directive);
  }
  if (parts.size() > 1) return format;

  for (const auto& [candidate, fits] : parts.front()->format_fits) {
    if (fits < parts.front()->cells) continue;
    if (!format.empty()) return "";
    format = candidate;
  }
  return format;
}

std::optional<TimeUnit> unit_of(const ColumnProfile& column) {
  if (!column.holds_numbers()) return std::nullopt;
  const std::optional<TimeUnit> unit = unit_since_1970(column);
  if (!unit) {
    const std::string name = io::letters_and_digits(column.name);
    return name.ends_with("ms") || name.ends_with("millis") ? std::optional{TimeUnit::ms} : std::nullopt;
  }

  // The readers ask about a number that could also be a date, such as 2018091500.
  const bool could_be_date = !io::date_formats_of(static_cast<std::int64_t>(column.last_number)).empty();
  return could_be_date ? std::nullopt : unit;
}

}  // namespace

bool holds_times(const ColumnProfile& column) {
  return mostly(column, &ColumnProfile::whole_times) || mostly(column, &ColumnProfile::dates) ||
         mostly(column, &ColumnProfile::clocks);
}

Parts find_time_parts(const std::vector<ColumnProfile>& columns) {
  Parts written = written_times(columns);
  Parts counted = counted_times(columns);

  // A count since 1970 says more than a date with no clock.
  const bool is_only_date = written.size() == 1 && !mostly(*written.front(), &ColumnProfile::whole_times);
  if (is_only_date && !counted.empty() && unit_since_1970(*counted.front())) return counted;
  if (!written.empty()) return written;
  const Parts in_calendar = calendar_columns(columns);
  return in_calendar.empty() ? counted : in_calendar;
}

TimeColumn time_column(Parts parts, const ReadOptions& options) {
  TimeColumn time{std::move(parts), {.time_format = options.time_format, .time_unit = options.time_unit}};
  time.reading.time_zone = options.time_zone;
  if (!options.time_format.empty() || options.time_unit) return time;
  time.reading.time_format = format_of(time.parts);
  if (time.parts.size() == 1) time.reading.time_unit = unit_of(*time.parts.front());
  return time;
}

}  // namespace infuse::suggest
