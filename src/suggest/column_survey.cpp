#include "suggest/column_survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "read/text.hpp"

namespace infuse::suggest {
namespace {

constexpr std::size_t most_missing_words = 3;
constexpr std::size_t longest_word = 24;
constexpr std::uint64_t cells_judged_as_times = 200;

/// Either decimal mark will do, since only the rough size of a number matters here.
std::optional<double> number_in(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  std::optional<double> number = io::parse_all<double>(cell);
  if (!number && cell.size() <= longest_word && cell.find(',') != std::string_view::npos) {
    std::string plain{cell};
    if (plain.find('.') != std::string::npos) std::erase(plain, plain[plain.find_first_of(".,")]);
    std::ranges::replace(plain, ',', '.');
    number = io::parse_all<double>(plain);
  }
  return number && std::isfinite(*number) ? number : std::nullopt;
}

/// These are all nines, the ends of the usual integer types, and the error codes of common loggers and probes.
bool is_odd(double number) {
  constexpr std::array<double, 21> odd{99,     99.9,    99.99, 999,        999.9,      999.99,     9999,
                                       9999.9, 9999.99, 99999, 999999,     6999,       7999,       127,
                                       32767,  32768,   65535, 2147483647, 2147483648, 4294967295, 9999999};
  const double size = std::abs(number);
  return size >= odd.front() && number != 127 && std::ranges::find(odd, size) != odd.end();
}

void add_number(ColumnProfile& column, double number) {
  ++column.numbers;
  column.are_numbers_whole = column.are_numbers_whole && number == std::trunc(number);
  if (is_odd(number)) {
    column.odd_numbers.insert(number);
  } else {
    column.low = std::min(column.low, number);
    column.high = std::max(column.high, number);
  }
  column.rises += number > column.last_number ? 1 : 0;
  column.rises_by_one += number == column.last_number + 1 ? 1 : 0;
  column.falls += number < column.last_number ? 1 : 0;
  column.last_number = number;
}

}  // namespace

bool ColumnProfile::holds_numbers() const { return numbers > 0 && (10 * numbers >= 9 * cells || has_missing_words()); }

bool ColumnProfile::has_missing_words() const {
  const auto is_plain = [](const std::string& word) {
    return word.size() < longest_word && std::ranges::none_of(word, io::is_digit);
  };
  return words.size() <= most_missing_words && std::ranges::all_of(words, is_plain);
}

std::vector<double> ColumnProfile::missing_numbers() const {
  std::vector<double> missing;
  const double margin = (high - low) / 2;
  for (const double number : odd_numbers) {
    // A faulty probe can come near -9999, which is still no reading.
    const bool is_far_below_zero = number <= -999 && number < low;
    if (is_far_below_zero || (margin > 0 && (number < low - margin || number > high + margin)))
      missing.push_back(number);
  }
  return missing;
}

ColumnProfile* ColumnSurvey::column_named(std::string_view name, std::size_t likely_place) {
  if (likely_place < columns_.size() && columns_[likely_place].name == name) return &columns_[likely_place];
  if (const auto known = places_.find(name); known != places_.end()) return &columns_[known->second];
  has_more_columns_ = columns_.size() == max_columns;
  if (has_more_columns_) return nullptr;
  places_.emplace(name, columns_.size());
  return &columns_.emplace_back(ColumnProfile{.name = std::string{name}});
}

void ColumnSurvey::add(std::span<const io::RawCell> row) {
  ++rows_;
  for (std::size_t place = 0; place < row.size(); ++place) {
    ColumnProfile* const column = column_named(row[place].column, place);
    const std::string_view cell = row[place].text;
    if (column == nullptr || reals_.says_missing(cell)) continue;
    ++column->cells;
    column->longest_cell = std::max(column->longest_cell, cell.size());
    if (const std::optional<double> number = number_in(cell)) {
      add_number(*column, *number);
    } else {
      add_word(*column, cell);
    }
  }
}

void ColumnSurvey::add_word(ColumnProfile& column, std::string_view cell) {
  if (column.words.size() <= most_missing_words) column.words.emplace(cell.substr(0, longest_word));
  const bool has_open_format = !column.format_fits.empty();
  if (column.judged == cells_judged_as_times && !has_open_format) return;

  if (column.judged < cells_judged_as_times) {
    const io::TimeKinds kinds = io::time_kinds_of(cell, time_candidates_);
    ++column.judged;
    column.whole_times += kinds.is_whole_time ? 1 : 0;
    column.midnights += kinds.is_midnight ? 1 : 0;
    column.dates += kinds.is_date ? 1 : 0;
    column.clocks += kinds.is_clock ? 1 : 0;
    if (!kinds.is_whole_time && !kinds.is_date) return;
  }

  constexpr std::size_t most_formats = 32;
  const std::vector<io::TimeCandidate>& candidates = time_candidates_.of(cell);
  if (candidates.size() < 2 || column.format_fits.size() > most_formats) return;
  for (const io::TimeCandidate& candidate : candidates)
    column.format_fits[std::string{candidate.format.text()}] += candidate.format.parse(cell) ? 1 : 0;
}

}  // namespace infuse::suggest
