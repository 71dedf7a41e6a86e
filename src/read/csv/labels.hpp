// Tells the rows around a table's header apart: records, units and titles.
#pragma once

#include "read/csv/header.hpp"
#include "read/fields/record_parsers.hpp"

namespace infuse::io {

/// It leaves no trace in the reading itself.
class RowJudge {
 public:
  /// The options must outlive it.
  explicit RowJudge(const ReadOptions& options) : options_(options), parsers_(options) {}

  /// Whether a row names or describes its columns, as one of units does. No value in it could be read, not even its
  /// time, so it is hardly a record that has gone wrong.
  bool is_labels(std::span<const std::string_view> cells, const Header& header, bool follows_labels);

  /// Whether a row has a cell for each column, a time that can be read, and some other value.
  bool is_record(std::span<const std::string_view> cells, const Header& header);

  /// Whether a row has a number or a bool where the layout has one.
  bool has_a_value(std::span<const std::string_view> cells, const ColumnLayout& layout);

  /// Whether a row has a name before its cells, for which R writes no name in the header.
  bool has_row_name(const RowSplitter& row, const Header& header);

 private:
  bool reads(std::span<const std::string_view> cells, const ColumnLayout& layout, std::size_t field);
  bool reads(std::span<const std::string_view> cells, const ColumnLayout& layout);

  const ReadOptions& options_;
  RecordParsers parsers_;
};

/// Whether a row has a cell for each column that has a name, and nothing past the last column.
bool has_cell_for_each_column(std::span<const std::string_view> cells, const Header& header);

/// Whether a row has a column's name where the header has it.
bool repeats_a_name(std::span<const std::string_view> cells, const Header& header);

}  // namespace infuse::io
