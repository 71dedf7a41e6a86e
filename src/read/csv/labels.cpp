#include "read/csv/labels.hpp"

#include "read/folding.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

std::string_view cell_at(std::span<const std::string_view> cells, std::size_t column) {
  return column < cells.size() ? trimmed(cells[column]) : std::string_view{};
}

bool starts_like_number(std::string_view cell) {
  const std::size_t digit = cell.find_first_not_of("+-.,");
  return digit != std::string_view::npos && is_digit(cell[digit]);
}

/// Unlike `ISO 8601` and `seconds since 1970-01-01`.
bool may_be_a_time(std::string_view cell) {
  const auto has = [cell](std::string_view part) { return cell.find(part) != std::string_view::npos; };
  return std::ranges::any_of(cell, is_digit) && !has("since") && !has("8601") && !has("(UTC") &&
         !cell.starts_with("UTC") && !cell.starts_with("GMT");
}

/// Loggers and spreadsheets write these in place of a value, and none is a unit.
bool tells_of_a_failure(std::string_view cell) {
  return (cell.starts_with('#') && cell.ends_with('!')) ||
         is_one_of(letters_and_digits(cell),
                   {"err", "error", "fail", "failed", "fault", "invalid", "timeout", "over", "overflow", "ovf"});
}

}  // namespace

bool has_cell_for_each_column(std::span<const std::string_view> cells, const Header& header) {
  const std::vector<std::string>& names = header.names;
  const auto is_empty_text = [](std::string_view text) { return is_empty(text); };
  if (cells.size() <= names.size()) return std::ranges::all_of(std::span{names}.subspan(cells.size()), is_empty_text);
  return cells.size() <= RowSplitter::max_cells && std::ranges::all_of(cells.subspan(names.size()), is_empty_text);
}

bool repeats_a_name(std::span<const std::string_view> cells, const Header& header) {
  return std::ranges::any_of(header.layout.columns, [&](std::size_t column) {
    const std::string letters = letters_and_digits(cell_at(cells, column));
    return !letters.empty() && letters == letters_and_digits(header.names[column]);
  });
}

bool RowJudge::reads(std::span<const std::string_view> cells, const ColumnLayout& layout, std::size_t field) {
  CellParser& parser = *parsers_.of(*layout.record)[field];
  std::vector<std::string_view> parts;
  for (const std::size_t column : layout.columns_of(field)) parts.push_back(cell_at(cells, column));
  if (parts.empty() || parser.says_missing(parts.front())) return parser.field().optional;
  std::string room;
  return parser.could_read(join_cells(parts, room));
}

bool RowJudge::reads(std::span<const std::string_view> cells, const ColumnLayout& layout) {
  for (std::size_t field = 0; field < layout.columns.size(); ++field) {
    if (!reads(cells, layout, field)) return false;
  }
  return true;
}

bool RowJudge::is_labels(std::span<const std::string_view> cells, const Header& header, bool follows_labels) {
  const std::span<CellParser* const> parsers = parsers_.of(*header.layout.record);
  const bool has_a_name = repeats_a_name(cells, header);
  std::size_t words = 0;
  std::string_view word_for_time;
  bool has_text = false;
  for (std::size_t field = 0; field < parsers.size(); ++field) {
    const Type type = parsers[field]->field().type;
    const std::string_view cell = cell_at(cells, header.layout.columns[field]);
    if (cell.empty() || parsers[field]->says_missing(cell)) continue;
    has_text |= type == Type::text;
    const bool is_unit_of_a_ratio =
        type != Type::time && !word_for_time.empty() && (cell == "1" || cell.starts_with("1/"));
    if (type == Type::text || is_unit_of_a_ratio) continue;
    if (starts_like_number(cell) || (type == Type::time && may_be_a_time(cell)) || reads(cells, header.layout, field))
      return false;

    // A time and a number do not share a unit.
    const bool is_like_the_time = type != Type::time && cell == word_for_time && !letters_and_digits(cell).empty();
    if (!has_a_name && (is_like_the_time || tells_of_a_failure(cell))) return false;
    ++words;
    if (type == Type::time) word_for_time = cell;
  }
  if (words == 0) return follows_labels && !has_text;
  return !word_for_time.empty() || !has_text || has_a_name || (words > 1 && header.lines == 0);
}

bool RowJudge::has_a_value(std::span<const std::string_view> cells, const ColumnLayout& layout) {
  const std::span<CellParser* const> parsers = parsers_.of(*layout.record);
  for (std::size_t field = 0; field < parsers.size(); ++field) {
    const std::string_view cell = cell_at(cells, layout.columns[field]);
    const Type type = parsers[field]->field().type;
    if (type != Type::text && type != Type::time && (starts_like_number(cell) || parsers[field]->could_read(cell)))
      return true;
  }
  return false;
}

bool RowJudge::is_record(std::span<const std::string_view> cells, const Header& header) {
  const ColumnLayout& layout = header.layout;
  if (!has_cell_for_each_column(cells, header)) return false;
  const std::optional<std::size_t> time = layout.record->time_field();
  if (!time) return has_a_value(cells, layout) && reads(cells, layout);

  // A title may be a date alone.
  const auto filled_cells = std::ranges::count_if(cells, [](std::string_view cell) { return !is_empty(cell); });
  return reads(cells, layout, *time) && (filled_cells > 1 || header.names.size() == 1);
}

/// A decimal comma makes a cell too many as well. Then the row reads as it stands, or its writer quotes nothing.
bool RowJudge::has_row_name(const RowSplitter& row, const Header& header) {
  const std::span<const std::string_view> cells = row.cells();
  if (header.lines == 0 || !options_.columns.empty() || cells.size() != header.names.size() + 1 ||
      is_empty(cells.back()))
    return false;
  return reads(cells.subspan(1), header.layout) &&
         ((header.is_quoted && row.starts_with_quote()) || !reads(cells, header.layout));
}

}  // namespace infuse::io
