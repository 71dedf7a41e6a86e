#pragma once

#include <cstdint>
#include <string_view>

namespace infuse::io {

/// Where the cells of one column lie, in a block of lines that all have the same number of separators.
struct CellColumn {
  const char* text;
  const std::uint32_t*
      starts;          ///< It has the offset after each separator, from the one before this column's first cell.
  std::size_t stride;  ///< A line has so many separators.
  std::size_t rows;
  std::uint32_t skipped = 0;  ///< So many bytes at a cell's start are not part of its value.
  std::uint32_t trimmed = 1;  ///< Likewise at its end, counting the separator.

  [[nodiscard]] const char* begin(std::size_t row) const { return text + starts[row * stride] + skipped; }
  [[nodiscard]] const char* end(std::size_t row) const { return text + starts[row * stride + 1] - trimmed; }
  [[nodiscard]] std::string_view operator[](std::size_t row) const { return {begin(row), end(row)}; }
};

}  // namespace infuse::io
