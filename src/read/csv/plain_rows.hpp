#pragma once

#include <array>
#include <vector>

#include "read/block/line_block.hpp"
#include "read/block/row_block.hpp"
#include "read/fields/columns.hpp"

namespace infuse::io {

/// Reads the usual rows of a table a block at a time. They have one cell for each column, and no quotes but those
/// around every cell of some columns. It stops before any other row, and before one with a bad cell.
class PlainRows {
 public:
  /// All of these must outlive it.
  PlainRows(char delimiter, bool has_quotes, std::span<const std::string> header, const ColumnLayout& layout,
            std::span<CellParser* const> parsers, const DecimalMark& mark);

  RowBlock read(Lines& lines);

  /// As `read`, but only the time of each row is parsed, so a row that `read` would stop at may give one too. It
  /// gives nothing if the records have no time.
  std::span<const Time> read_times(Lines& lines);

 private:
  [[nodiscard]] CellColumn cells_of(std::size_t column, std::size_t rows) const;
  std::size_t count_rows_with_plain_quotes(std::size_t rows);
  std::size_t count_plain_rows(const Lines& lines);
  std::size_t parse(std::span<ParsedColumn> fields, std::size_t rows);
  [[nodiscard]] std::size_t column_of(const ParsedColumn& field) const {
    return layout_.columns[static_cast<std::size_t>(&field - fields_.data())];
  }

  std::string_view first_name_;
  std::array<bool, 256> needs_a_look_{};  // A row that starts with any other byte is neither blank nor the header.
  const ColumnLayout& layout_;
  const DecimalMark& mark_;
  LineBlock block_;
  std::vector<bool> is_quoted_;  // For each column, it says how the present block has it.
  std::vector<ParsedColumn> fields_;
  std::vector<ParsedColumn*> unfinished_;
};

}  // namespace infuse::io
