#include "read/block/parsed_column.hpp"

#include <algorithm>
#include <cstring>

#include "read/error.hpp"

namespace infuse::io {

void ParsedColumn::make_room(std::size_t rows) {
  if (left_.size() < rows) {
    left_.resize(rows);
    missing_.resize(rows);
    if (type() == Type::real) reals_.resize(rows);
    if (type() == Type::integer) wholes_.resize(rows);
    if (type() == Type::time) times_.resize(rows);
    if (type() == Type::text) texts_.resize(rows);
    if (type() == Type::boolean || type() == Type::duration) others_.resize(rows);
  }
  std::fill_n(missing_.begin(), rows, 0);
}

void ParsedColumn::make_missing(std::size_t rows) {
  make_room(rows);
  std::fill_n(missing_.begin(), rows, 1);
  std::fill_n(left_.begin(), rows, 0);
}

void ParsedColumn::leave_all(const CellColumn& cells) {
  cells_ = cells;
  make_room(cells.rows);
  std::fill_n(left_.begin(), cells.rows, 1);
}

bool ParsedColumn::parse_usual(const CellColumn& cells, NumberForm form) {
  leave_all(cells);
  const FieldReading& reading = parser_->reading();
  const bool declares_missing = !reading.missing_words.empty() || !reading.missing_numbers.empty();
  if (type() == Type::real) {
    parse_reals(cells, form, reals_.data(), left_.data());
  } else if (type() == Type::integer) {
    parse_wholes(cells, form, wholes_.data(), left_.data());
  } else if (type() == Type::time && !declares_missing) {
    parse_times(cells);
  } else if (type() == Type::text && !declares_missing) {
    take_texts(cells);
  }

  if (!reading.missing_numbers.empty() && (type() == Type::real || type() == Type::integer))
    leave_those_that_stand_for_missing(cells.rows);
  return std::memchr(left_.data(), 1, cells.rows) != nullptr;
}

void ParsedColumn::parse_times(const CellColumn& cells) {
  const std::optional<TimeUnit> unit = parser_->times().settled_unit();
  if (unit == TimeUnit::s || unit == TimeUnit::ms) {
    parse_counts(cells, unit == TimeUnit::s ? 1'000'000 : 1000);
  } else {
    parser_->times().known_days().parse_all(cells, times_.data(), left_.data());
  }
}

/// Until the year 2096, a real is less than a quarter of a microsecond from the count that was written. So it has the
/// same nearest microsecond, if it is less than a quarter from one.
void ParsedColumn::parse_counts(const CellColumn& cells, std::int64_t microseconds_each) {
  constexpr double most_microseconds = 4e15;
  reals_.resize(std::max(reals_.size(), cells.rows));
  parse_reals(cells, {.decimal_mark = '.'}, reals_.data(), left_.data());
  const auto scale = static_cast<double>(microseconds_each);
  for (std::size_t row = 0; row < cells.rows; ++row) {
    const bool is_in_range = left_[row] == 0 && reals_[row] >= 0 && reals_[row] * scale < most_microseconds;
    const double count = is_in_range ? reals_[row] : 0;
    const auto whole = static_cast<std::int64_t>(count);
    const double rest = (count - static_cast<double>(whole)) * scale;
    const auto rounded = static_cast<std::int64_t>(rest + 0.25);
    times_[row] = Time{Duration{whole * microseconds_each + rounded}};
    left_[row] = is_in_range && rest - static_cast<double>(rounded) < 0.25 ? 0 : 1;
  }
}

void ParsedColumn::take_texts(const CellColumn& given) {
  const CellColumn cells = given;
  const std::size_t shortest_usual = parser_->field().optional ? CellParser::longest_missing_text + 1 : 0;
  std::string_view* const texts = texts_.data();
  std::uint8_t* const left = left_.data();
  for (std::size_t row = 0; row < cells.rows; ++row) {
    texts[row] = cells[row];
    left[row] = texts[row].size() < shortest_usual ? 1 : 0;
  }
}

void ParsedColumn::leave_those_that_stand_for_missing(std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    if (parser_->reading().means_missing(type() == Type::real ? Value{reals_[row]} : Value{wholes_[row]}))
      left_[row] = 1;
  }
}

void ParsedColumn::set(std::size_t row, Value value) {
  missing_[row] = value.missing() ? 1 : 0;
  if (type() == Type::text) texts_[row] = value.missing() ? std::string_view{} : value.get<std::string_view>();
  if (value.missing()) return;
  if (type() == Type::real) reals_[row] = value.get<double>();
  if (type() == Type::integer) wholes_[row] = value.get<std::int64_t>();
  if (type() == Type::time) times_[row] = value.get<Time>();
  if (!others_.empty()) others_[row] = value;
}

/// The careful reader is about to read this row again, and its time must not count twice.
void ParsedColumn::expect_again(std::size_t row) const {
  if (type() == Type::time && left_[row] != 0 && missing_[row] == 0)
    parser_->times().expect_again(trimmed(cells_[row]), times_[row]);
}

std::size_t ParsedColumn::finish(std::span<ParsedColumn* const> columns, std::size_t rows, const ReadCell& read_cell) {
  for (std::size_t row = 0; row < rows && !columns.empty(); ++row) {
    for (std::size_t place = 0; place < columns.size(); ++place) {
      ParsedColumn& column = *columns[place];
      if (column.left_[row] == 0) continue;
      try {
        column.set(row, read_cell(column, column.cells_[row]));
      } catch (const BadRecord&) {
        for (const ParsedColumn* earlier : columns.first(place)) earlier->expect_again(row);
        return row;
      }
    }
  }
  return rows;
}

Value ParsedColumn::at(std::size_t row) const {
  if (missing_[row] != 0) return {};
  if (type() == Type::real) return reals_[row];
  if (type() == Type::integer) return wholes_[row];
  if (type() == Type::time) return times_[row];
  return type() == Type::text ? Value{texts_[row]} : others_[row];
}

Column ParsedColumn::first(std::size_t rows) const {
  const std::span<const std::uint8_t> missing{missing_.data(), rows};
  if (type() == Type::real) return {std::span{reals_.data(), rows}, missing};
  if (type() == Type::integer) return {std::span{wholes_.data(), rows}, missing};
  if (type() == Type::time) return {std::span{times_.data(), rows}, missing};
  if (type() == Type::text) return {std::span{texts_.data(), rows}, missing};
  return {std::span{others_.data(), rows}, missing};
}

}  // namespace infuse::io
