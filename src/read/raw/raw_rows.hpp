// Reads a file's rows as text when there are no rules yet to say which columns it has.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "read/bytes/input_file.hpp"
#include "read/bytes/lines.hpp"

namespace infuse::io {

struct RawCell {
  std::string_view column;  ///< With this name, a field's `from` finds the column or the path.
  std::string_view text;    ///< It has no blanks around it.
};

/// The cells last until it returns.
using RawRowVisitor = std::function<void(std::span<const RawCell> row)>;

/// Shows each row of a regular file, and passes over those that are malformed. `on_progress` is told what share of the
/// file has been read. Throws InputError.
void read_raw_rows(const DataFile& file, const RawRowVisitor& visit, const std::function<void(double)>& on_progress);

void read_raw_table(Lines& lines, const ReadOptions& options, const RawRowVisitor& visit);
void read_raw_json(Lines& lines, const ReadOptions& options, bool is_line_protocol, const RawRowVisitor& visit);

}  // namespace infuse::io
