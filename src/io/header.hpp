// A table's header is the first row that, under some delimiter, names every field that must be there. That one rule
// finds the delimiter, passes over a title, and tells the record type, all without reading ahead.
#pragma once

#include "io/columns.hpp"
#include "io/table_rows.hpp"

namespace infuse::io {

struct Header {
  Layout layout;
  std::vector<std::string> names;
  std::uint64_t line = 0;
  std::uint64_t lines = 0;  ///< None if the columns were given.
  bool is_quoted = false;
};

/// A splitter for each delimiter that the table could have.
std::vector<RowSplitter> candidate_splitters(const ReadOptions& options);

/// Finds it or takes it from the options, and leaves the rows with one splitter. Nothing if there is no row at all.
/// Throws InputError if it fits no record type, or several.
std::optional<Header> read_header(Lines& lines, TableRows& rows, const std::vector<const RecordInfo*>& types,
                                  const ReadOptions& options);

}  // namespace infuse::io
