#pragma once

#include <span>

#include "read/block/line_block.hpp"
#include "read/block/parsed_column.hpp"

namespace infuse::io {

/// Sound records on consecutive lines. They last until the reader's next call.
struct RowBlock {
  const RecordInfo* record = nullptr;
  std::uint64_t first_line = 0;
  std::size_t rows = 0;
  std::span<const ParsedColumn> fields = {};
  const LineBlock* lines = nullptr;
  std::optional<CellColumn> ids = std::nullopt;  ///< An empty cell is no id.
};

}  // namespace infuse::io
