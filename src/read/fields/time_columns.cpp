#include "read/fields/time_columns.hpp"

#include <fmt/ranges.h>

#include "read/error.hpp"
#include "read/folding.hpp"
#include "read/text.hpp"
#include "read/time/time_counts.hpp"
#include "read/time/time_formats.hpp"

namespace infuse::io {
namespace {

/// What most of a column's cells are.
struct ColumnKinds : TimeKinds {
  /// It could be a clock such as 235959, and as seconds it is in the first days of 1970.
  bool is_small_number = false;
  bool is_whole_number = false;
};

class TimeColumns {
 public:
  TimeColumns(ColumnLayout& layout, std::span<const std::string_view> names,
              std::span<const std::string_view> first_row, const std::function<Sample()>& later_rows,
              const ReadOptions& options)
      : layout_(layout), names_(names), first_row_(first_row), later_rows_(later_rows), options_(options) {}

  std::vector<std::string> inspect() && {
    const RecordInfo& record = *layout_.record;
    for (std::size_t field = 0; field < record.fields.size() && layout_.fault.empty(); ++field) {
      if (record.fields[field].type == Type::time && layout_.columns_of(field).size() == 1) inspect(field);
    }
    return std::move(notes_);
  }

 private:
  void inspect(std::size_t field) {
    const std::size_t column = layout_.columns[field];
    const bool is_own_time = field == layout_.record->time_field();
    const bool is_unnamed = is_own_time && layout_.has_unnamed_time;
    const FieldReading reading = reading_of(*layout_.record, field, options_);
    const std::string_view first = first_cell(column);
    const ColumnKinds first_kinds = kinds_of(first);
    if (reading.time_unit == TimeUnit::excel && first_kinds.is_whole_number)
      return pair_day_numbers(field, is_own_time);
    const bool may_be_date = first_kinds.is_midnight && kinds_of(first_cell(column + 1)).is_clock;
    const bool is_count = TimeCount::parse(first) && !first_kinds.is_small_number && !first_kinds.is_date;
    if (reading.time_unit || (first_kinds.is_whole_time && !may_be_date) || (is_count && !is_unnamed)) return;
    if (!is_own_time && !first_kinds.is_date && !first_kinds.is_clock && !may_be_date && !first.empty()) return;

    const std::optional<base::TimeFormat> format =
        reading.time_format.empty() ? std::nullopt : std::optional{base::TimeFormat{reading.time_format}};
    const bool is_read_as_given = format && format->parse(first);
    if (is_read_as_given && format->has_clock() && format->has_year()) return;

    survey();
    const ColumnKinds& own = kinds_[column];
    if (is_unnamed && !own.is_whole_time && !own.is_date && !is_read_as_given) return reject_unnamed(field);
    if (own.is_date) {
      pair(field, clocks_for(column, is_own_time), is_read_as_given);
    } else if (own.is_clock && !dates_for(column).empty()) {
      pair(field, dates_for(column), is_read_as_given);
    } else if (own.is_small_number && is_own_time && !format) {
      tell_of_unused_date(field);
    }
  }

  void pair_day_numbers(std::size_t field, bool is_own_time) {
    survey();
    const std::size_t column = layout_.columns[field];
    if (!kinds_[column].is_whole_number) return;
    kinds_[column].is_date = true;
    pair(field, clocks_for(column, is_own_time), false);
  }

  [[nodiscard]] std::string_view first_cell(std::size_t column) const {
    return column < first_row_.size() ? trimmed(first_row_[column]) : "";
  }

  ColumnKinds kinds_of(std::string_view cell) {
    constexpr std::int64_t last_clock = 240'000;
    if (std::ranges::none_of(cell, is_digit)) return {};
    const std::optional<TimeCount> count = TimeCount::parse(cell);
    ColumnKinds kinds{time_kinds_of(cell, candidates_), count && count->whole >= 0 && count->whole <= last_clock,
                      count && count->fraction == 0};

    // Any number of seven or eight digits has the shape of a date.
    kinds.is_date = kinds.is_date && (!count || !date_formats_of(count->whole).empty());
    return kinds;
  }

  void survey() {
    if (!kinds_.empty()) return;
    Sample rows = later_rows_();
    rows.emplace_back(first_row_.begin(), first_row_.end());
    for (std::size_t column = 0; column < names_.size(); ++column) {
      std::vector<ColumnKinds> cells;
      for (const std::vector<std::string>& row : rows) {
        if (column < row.size() && std::ranges::any_of(row[column], is_digit))
          cells.push_back(kinds_of(trimmed(row[column])));
      }
      const auto most_are = [&cells](bool ColumnKinds::*kind) {
        return 2 * std::ranges::count(cells, true, kind) > std::ssize(cells);
      };
      const auto all_are = [&cells](bool ColumnKinds::*kind) {
        return std::ranges::all_of(cells, std::identity{}, kind);
      };

      if (column > 0 && kinds_.back().is_midnight && most_are(&ColumnKinds::is_clock)) kinds_.back().is_date = true;
      ColumnKinds& kinds = kinds_.emplace_back();

      // One row at midnight does not show that a column has only dates.
      kinds.is_midnight = cells.size() > 1 && all_are(&ColumnKinds::is_midnight);
      kinds.is_whole_number = all_are(&ColumnKinds::is_whole_number);
      kinds.is_date = most_are(&ColumnKinds::is_date);
      kinds.is_whole_time = most_are(&ColumnKinds::is_whole_time);
      kinds.is_small_number = most_are(&ColumnKinds::is_small_number);

      // Only its name can tell a clock such as 1410 from any other number.
      const bool is_named_as_clock =
          is_one_of(letters_and_digits(names_[column]), {"time", "hour", "hh", "hhmm", "hhmmss"});
      kinds.is_clock = most_are(&ColumnKinds::is_clock) || (kinds.is_small_number && is_named_as_clock);
    }
  }

  [[nodiscard]] bool is_date_before_clock(std::size_t date) const {
    return date + 1 < kinds_.size() && kinds_[date].is_date && kinds_[date + 1].is_clock;
  }

  /// A clock right after another date belongs to that. A date that is not the record's time may well have no clock, so
  /// it takes only the one right after it.
  [[nodiscard]] std::vector<std::size_t> clocks_for(std::size_t date, bool is_own_time) const {
    std::vector<std::size_t> clocks;
    for (std::size_t column = 0; column < kinds_.size(); ++column) {
      const bool is_another_dates = column > 0 && column - 1 != date && is_date_before_clock(column - 1);
      if (column != date && kinds_[column].is_clock && !is_another_dates && (is_own_time || column == date + 1))
        clocks.push_back(column);
    }
    return clocks;
  }

  [[nodiscard]] std::vector<std::size_t> dates_for(std::size_t clock) const {
    if (clock > 0 && is_date_before_clock(clock - 1)) return {clock - 1};
    std::vector<std::size_t> dates;
    for (std::size_t column = 0; column < kinds_.size(); ++column) {
      if (column != clock && kinds_[column].is_date) dates.push_back(column);
    }
    return dates;
  }

  [[nodiscard]] std::string map_option(std::size_t field, const std::vector<std::size_t>& columns) const {
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), [this](std::size_t column) { return name_for_map(names_, column); });
    const std::string option = fmt::format("{}={}", layout_.record->fields[field].name, fmt::join(names, "+"));
    return option.find_first_of(" ()[]<>|&;*") == std::string::npos ? "--map " + option
                                                                    : fmt::format("--map '{}'", option);
  }

  /// The partners are the columns that could complete the field's own.
  void pair(std::size_t field, const std::vector<std::size_t>& partners, bool is_read_as_given) {
    if (partners.empty()) return;
    const std::size_t own = layout_.columns[field];
    const bool is_date = kinds_[own].is_date;
    const auto with = [&](std::size_t partner) {
      return is_date ? std::vector{own, partner} : std::vector{partner, own};
    };
    const std::string& name = layout_.record->fields[field].name;
    if (is_read_as_given) {
      notes_.push_back(fmt::format("note: by its format, field '{}' reads {} alone; {} joins two columns", name,
                                   excerpt(names_[own]), map_option(field, with(partners.front()))));
    } else if (partners.size() > 1) {
      layout_.fault = fmt::format(
          "field '{}' has only a {} in {}, and both {} and {} hold {}; say which with {} or {}{}", name,
          is_date ? "date" : "clock", excerpt(names_[own]), excerpt(names_[partners[0]]), excerpt(names_[partners[1]]),
          is_date ? "clocks" : "dates", map_option(field, with(partners[0])), map_option(field, with(partners[1])),
          is_date ? ", or give a --time-format that has only the date" : "");
    } else {
      const std::vector<std::size_t> columns = with(partners.front());
      layout_.columns[field] = columns.front();
      layout_.joined[field] = columns;
      notes_.push_back(fmt::format("note: field '{}' joins the date in {} and the clock in {}, as {} would", name,
                                   excerpt(names_[columns[0]]), excerpt(names_[columns[1]]),
                                   map_option(field, columns)));
    }
  }

  void reject_unnamed(std::size_t field) {
    const FieldInfo& info = layout_.record->fields[field];
    layout_.fault = missing_field(info, names_wanted(*layout_.record, field, options_).front(), names_) +
                    fmt::format("; if the first column holds the times, say {}", map_option(field, {0}));
  }

  /// The number may well be the seconds since a start, so it is read as that.
  void tell_of_unused_date(std::size_t field) {
    constexpr std::size_t most_parts = 6;
    const std::size_t own = layout_.columns[field];
    for (std::size_t column = 0; column < names_.size(); ++column) {
      const bool is_year = is_one_of(letters_and_digits(names_[column]), {"year", "yr", "yyyy"});
      if (column == own || (!is_year && !kinds_[column].is_date && !kinds_[column].is_whole_time)) continue;
      std::vector<std::size_t> columns{column};
      while (is_year && column < own && own - column < most_parts && columns.back() + 1 < own)
        columns.push_back(columns.back() + 1);
      if (!kinds_[column].is_whole_time) columns.push_back(own);
      notes_.push_back(fmt::format(
          "note: field '{}' is read as seconds, so its times are in January 1970, though {} has a date; {} reads that",
          layout_.record->fields[field].name, excerpt(name_for_map(names_, column)), map_option(field, columns)));
      return;
    }
  }

  ColumnLayout& layout_;
  std::span<const std::string_view> names_;
  std::span<const std::string_view> first_row_;
  const std::function<Sample()>& later_rows_;
  const ReadOptions& options_;
  TimeCandidates candidates_;
  std::vector<ColumnKinds> kinds_;
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::string> inspect_time_columns(ColumnLayout& layout, std::span<const std::string_view> names,
                                              std::span<const std::string_view> first_row,
                                              const std::function<Sample()>& later_rows, const ReadOptions& options) {
  return TimeColumns{layout, names, first_row, later_rows, options}.inspect();
}

}  // namespace infuse::io
