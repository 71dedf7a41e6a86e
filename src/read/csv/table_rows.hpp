#pragma once

#include <vector>

#include "read/bytes/lines.hpp"
#include "read/csv/row_splitter.hpp"
#include "read/error.hpp"

namespace infuse::io {

/// A table's rows, which may span lines. Until the delimiter is settled, each is split in several ways.
class TableRows {
 public:
  TableRows(Lines& lines, std::vector<RowSplitter> splitters) : lines_(lines), splitters_(std::move(splitters)) {}

  /// False at the end. A quote may put some of the splitters out of the running.
  bool next();

  void split_by(std::vector<RowSplitter> splitters) { splitters_ = std::move(splitters); }
  [[nodiscard]] const std::vector<RowSplitter>& splitters() const { return splitters_; }

  // It is the row as the first splitter has split it.
  [[nodiscard]] const RowSplitter& row() const { return splitters_.front(); }
  [[nodiscard]] std::span<const std::string_view> cells() const { return row().cells(); }
  [[nodiscard]] bool is_blank() const;

  /// Why the row is not text, if it is not.
  [[nodiscard]] const std::string& fault() const { return fault_; }

  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] std::uint64_t lines_in_row() const { return lines_.number() - line_ + 1; }

 private:
  void read_rest(std::size_t bytes);
  [[noreturn]] void fail_in_quotes(std::string_view outcome) const;

  Lines& lines_;
  std::vector<RowSplitter> splitters_;
  std::string fault_;
  std::uint64_t line_ = 0;
};

}  // namespace infuse::io
