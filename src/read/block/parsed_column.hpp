#pragma once

#include <vector>

#include <infuse/column.hpp>

#include "read/block/vector_kernels.hpp"
#include "read/fields/cells.hpp"

namespace infuse::io {

/// The values of one field, for a block of rows.
///
/// A parser may learn from a cell, for example the decimal mark, so it must see the unusual cells in the file's order.
/// They are therefore left for the caller, and only the cells that teach nothing are read a column at a time.
class ParsedColumn {
 public:
  /// The parser must outlive it.
  explicit ParsedColumn(CellParser& parser) : parser_(&parser) {}

  /// Reads the usual cells, and returns whether any are left.
  bool parse_usual(const CellColumn& cells, NumberForm form);

  /// Leaves all the cells to the caller.
  void leave_all(const CellColumn& cells);

  /// The field has no column.
  void make_missing(std::size_t rows);

  /// Gives a value for a cell that was left. It throws BadRecord to leave the cell's row to the careful reader.
  using ReadCell = std::function<Value(const ParsedColumn& column, std::string_view cell)>;

  /// Reads the cells that these columns have left, row by row. It returns how many rows come before the first bad cell.
  static std::size_t finish(std::span<ParsedColumn* const> columns, std::size_t rows, const ReadCell& read_cell);

  [[nodiscard]] CellParser& parser() const { return *parser_; }
  [[nodiscard]] std::span<const Time> times(std::size_t rows) const { return {times_.data(), rows}; }
  [[nodiscard]] Column first(std::size_t rows) const;
  [[nodiscard]] Value at(std::size_t row) const;

  /// It is empty unless the field is a text. A missing text has no data.
  [[nodiscard]] std::span<const std::string_view> texts(std::size_t rows) const {
    return std::span{texts_}.first(std::min(rows, texts_.size()));
  }

 private:
  [[nodiscard]] Type type() const { return parser_->field().type; }
  void set(std::size_t row, Value value);
  void expect_again(std::size_t row) const;
  void make_room(std::size_t rows);
  void parse_times(const CellColumn& cells);
  void parse_counts(const CellColumn& cells, std::int64_t microseconds_each);
  void take_texts(const CellColumn& cells);
  void leave_those_that_stand_for_missing(std::size_t rows);

  CellParser* parser_;
  CellColumn cells_{};
  std::vector<std::uint8_t> left_;  // It has 1 for each cell that is left.
  std::vector<std::uint8_t> missing_;

  // The values are in just one of these.
  std::vector<double> reals_;
  std::vector<std::int64_t> wholes_;
  std::vector<Time> times_;
  std::vector<std::string_view> texts_;
  std::vector<Value> others_;
};

}  // namespace infuse::io
