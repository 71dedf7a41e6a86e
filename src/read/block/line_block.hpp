#pragma once

#include <optional>
#include <vector>

#include "read/block/cell_column.hpp"
#include "read/bytes/lines.hpp"

namespace infuse::io {

/// Splits the next lines into cells, as far as they are at hand and all have the same number of cells.
class LineBlock {
 public:
  /// A line that has the byte `stop` needs the careful reader, so a block ends before it.
  LineBlock(char delimiter, std::optional<char> stop, std::size_t cells_per_line)
      : delimiter_(delimiter), stop_(stop), cells_(cells_per_line) {}

  /// It returns how many lines it has split, and takes none of them yet.
  std::size_t split(const Lines& lines);

  /// Of the block's first so many lines.
  [[nodiscard]] CellColumn column(std::size_t place, std::size_t rows) const {
    return {text_, &starts_[place], stride_, rows};
  }

  [[nodiscard]] std::string_view text(std::size_t first_row, std::size_t end_row) const {
    return {text_ + starts_[first_row * stride_], text_ + starts_[end_row * stride_]};
  }

  /// Takes the block's first so many lines.
  void take(std::size_t rows, Lines& lines);

 private:
  [[nodiscard]] std::string_view whole_lines(std::string_view text) const;
  [[nodiscard]] std::size_t count_lines_with_ends_in_place(std::size_t separators) const;
  [[nodiscard]] std::size_t count_lines_with_delimiters_in_place(std::size_t lines) const;

  char delimiter_;
  std::optional<char> stop_;
  std::size_t cells_;

  const char* text_ = nullptr;
  std::vector<std::uint32_t> starts_;
  std::size_t stride_ = 0;  // CR LF makes one separator more than there are cells.
  std::size_t rows_ = 0;
  bool is_cut_short_ = false;

  // Where most lines need the careful reader, splitting more would be wasted. So the limit follows how far it got.
  std::size_t byte_limit_ = 0;
};

}  // namespace infuse::io
