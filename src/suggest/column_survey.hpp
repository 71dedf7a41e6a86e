// What each column holds, judged from the text of its cells.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "read/fields/cells.hpp"
#include "read/raw/raw_rows.hpp"

namespace infuse::suggest {

struct ColumnProfile {
  std::string name;
  std::uint64_t cells = 0;  ///< Missing ones are not counted here, or below.
  std::size_t longest_cell = 0;

  std::uint64_t numbers = 0;
  bool are_numbers_whole = true;

  /// These are the numbers that loggers like to write for "no value". `low` and `high` leave them out.
  std::set<double> odd_numbers = {};
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  // These compare each number with the one in the row above.
  double last_number = NAN;
  std::uint64_t rises = 0;
  std::uint64_t rises_by_one = 0;
  std::uint64_t falls = 0;

  /// The first few different cells that are no numbers.
  std::set<std::string, std::less<>> words = {};

  // These count the first cells that are no numbers, and what those say of a time.
  std::uint64_t judged = 0;
  std::uint64_t whole_times = 0;
  std::uint64_t midnights = 0;
  std::uint64_t dates = 0;
  std::uint64_t clocks = 0;

  /// For dates that can be read in several ways, it says how many each format fits.
  std::map<std::string, std::uint64_t> format_fits = {};

  [[nodiscard]] bool holds_numbers() const;

  /// The few words among numbers, such as `ERR`, stand for no value.
  [[nodiscard]] bool has_missing_words() const;

  /// The odd numbers that stand apart from the others.
  [[nodiscard]] std::vector<double> missing_numbers() const;

  [[nodiscard]] bool numbers_the_rows() const { return numbers > 2 && rises_by_one + 1 == numbers; }
};

class ColumnSurvey {
 public:
  /// The columns past this number are not surveyed.
  static constexpr std::size_t max_columns = 1000;

  void add(std::span<const io::RawCell> row);

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<ColumnProfile>& columns() const { return columns_; }
  [[nodiscard]] bool has_more_columns() const { return has_more_columns_; }

 private:
  ColumnProfile* column_named(std::string_view name, std::size_t likely_place);
  void add_word(ColumnProfile& column, std::string_view cell);

  std::uint64_t rows_ = 0;
  std::vector<ColumnProfile> columns_;
  std::map<std::string, std::size_t, std::less<>> places_;
  bool has_more_columns_ = false;

  io::DecimalMark mark_{std::nullopt, nullptr};
  io::CellParser reals_{{"", Type::real, true}, {}, mark_};
  io::TimeCandidates time_candidates_;
};

}  // namespace infuse::suggest
