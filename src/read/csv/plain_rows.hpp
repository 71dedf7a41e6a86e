#pragma once

#include <vector>

#include "read/fields/cells.hpp"
#include "read/fields/columns.hpp"
#include "read/reader.hpp"

namespace infuse::io {

/// Reads the usual rows of a table, which have no quote and one cell for each column, straight from the buffer. It
/// stops before any other row, and before one with a bad cell.
class PlainRows {
 public:
  /// The header, the layout and the fields' parsers must outlive it.
  PlainRows(char delimiter, std::span<const std::string> header, const ColumnLayout& layout,
            std::span<CellParser* const> parsers);

  RowBlock read(Lines& lines);

  /// As `read`, but only the time of each row is parsed, so a row that `read` would stop at may give one too. It
  /// gives nothing if the records have no time.
  std::span<const Time> read_times(Lines& lines);

 private:
  struct Cell {
    std::size_t column;
    CellParser* parser;  // It is null for a column that is absent.
  };

  void expect_again(std::span<const Value> values);
  const char* split(const char* line, const char* end);
  [[nodiscard]] std::string_view cell(std::size_t column) const { return {starts_[column], starts_[column + 1] - 1}; }

  char delimiter_;
  std::span<const std::string> header_;
  const ColumnLayout& layout_;
  std::vector<Cell> cells_;          // by field
  std::vector<const char*> starts_;  // of each cell of a row, and of the next line
  std::vector<Value> values_;
  std::vector<Value> ids_;
  std::vector<Time> times_;
};

}  // namespace infuse::io
