// What may stand between a table's header and its first record, and how the two may differ.
#pragma once

#include "io/header.hpp"

namespace infuse::io {

/// Whether a row names or describes its columns, as one of units does. No value in it could be read, not even its time,
/// so it is hardly a record that has gone wrong.
bool is_labels(std::span<const std::string_view> cells, const Header& header, const ReadOptions& options,
               bool follows_labels);

/// Whether a row has a name before its cells, for which R writes no name in the header.
bool has_row_name(const RowSplitter& row, const Header& header, const ReadOptions& options);

}  // namespace infuse::io
