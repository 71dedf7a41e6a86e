#include "read/csv/plain_rows.hpp"

#include "read/text.hpp"

namespace infuse::io {

PlainRows::PlainRows(char delimiter, bool has_quotes, std::span<const std::string> header, const ColumnLayout& layout,
                     std::span<CellParser* const> parsers, const DecimalMark& mark)
    : first_name_(header.front()),
      layout_(layout),
      mark_(mark),
      block_(delimiter, has_quotes ? std::nullopt : std::optional{'"'}, header.size()),
      is_quoted_(header.size()) {
  for (CellParser* parser : parsers) fields_.emplace_back(*parser);
  for (std::size_t byte = 0; byte < needs_a_look_.size(); ++byte) {
    const auto first = static_cast<char>(byte);
    needs_a_look_[byte] = first == delimiter || first == '"' || first == '\r' || first == '\n' || is_blank(first) ||
                          first_name_.starts_with(first);
  }
}

CellColumn PlainRows::cells_of(std::size_t column, std::size_t rows) const {
  CellColumn cells = block_.column(column, rows);
  cells.skipped += is_quoted_[column] ? 1 : 0;
  cells.trimmed += is_quoted_[column] ? 1 : 0;
  return cells;
}

/// The first row shows which columns are quoted. It counts the rows at the front that have just those quotes.
std::size_t PlainRows::count_rows_with_plain_quotes(std::size_t rows) {
  const auto is_quoted = [](std::string_view cell) {
    return cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
  };
  std::size_t quotes_per_row = 0;
  for (std::size_t column = 0; column < is_quoted_.size(); ++column) {
    const CellColumn cells = block_.column(column, rows);
    is_quoted_[column] = is_quoted(cells[0]);
    if (!is_quoted_[column]) continue;
    quotes_per_row += 2;
    rows = 1;
    while (rows < cells.rows && is_quoted(cells[rows])) ++rows;
  }
  if (count_quotes(block_.text(0, rows)) == rows * quotes_per_row) return rows;

  std::size_t row = 0;
  while (count_quotes(block_.text(row, row + 1)) == quotes_per_row) ++row;
  return row;
}

/// It stops before a row that may be blank, or a repeat of the header.
std::size_t PlainRows::count_plain_rows(const Lines& lines) {
  const std::size_t even_rows = block_.split(lines);
  if (even_rows == 0) return 0;
  const std::size_t rows = count_rows_with_plain_quotes(even_rows);
  const CellColumn first_cells = cells_of(0, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (!needs_a_look_[static_cast<unsigned char>(*first_cells.begin(row))]) [[likely]]
      continue;
    const std::string_view cell = first_cells[row];
    if (cell.empty() || is_blank(cell.front()) || cell == first_name_) return row;
  }
  return rows;
}

/// It returns how many rows come before the first bad cell.
std::size_t PlainRows::parse(std::span<ParsedColumn> fields, std::size_t rows) {
  if (rows == 0) return 0;
  unfinished_.clear();
  for (ParsedColumn& field : fields) {
    if (column_of(field) == ColumnLayout::absent) {
      field.make_missing(rows);
    } else if (field.parse_usual(cells_of(column_of(field), rows), {mark_.settled()})) {
      unfinished_.push_back(&field);
    }
  }

  return ParsedColumn::finish(unfinished_, rows, [](const ParsedColumn& field, std::string_view cell) {
    Value value;
    if (!cell.empty() || !field.parser().field().optional)
      field.parser().parse_padded(cell.data(), cell.data() + cell.size(), value);
    return value;
  });
}

RowBlock PlainRows::read(Lines& lines) {
  RowBlock block{layout_.record, lines.number() + 1, parse(fields_, count_plain_rows(lines)), fields_, &block_};
  if (layout_.id_column != ColumnLayout::absent && block.rows > 0) block.ids = cells_of(layout_.id_column, block.rows);
  block_.take(block.rows, lines);
  return block;
}

std::span<const Time> PlainRows::read_times(Lines& lines) {
  const std::optional<std::size_t> field = layout_.record->time_field();
  if (!field) return {};
  const std::size_t rows = parse({&fields_[*field], 1}, count_plain_rows(lines));
  block_.take(rows, lines);
  return fields_[*field].times(rows);
}

}  // namespace infuse::io
