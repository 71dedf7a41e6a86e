// A table's header is the first row that, under some delimiter, names every field that must be there. That one rule
// finds the delimiter, passes over a title, and tells the record type.
#pragma once

#include "read/csv/table_rows.hpp"
#include "read/fields/columns.hpp"

namespace infuse::io {

struct Header {
  ColumnLayout layout;
  std::vector<std::string> names;
  std::uint64_t line = 0;
  std::uint64_t lines = 0;  ///< None if the columns were given.
  bool is_quoted = false;
  RowSplitter splitter{','};

  /// Where the rest of the table starts: after the header, or after any titles if the columns were given.
  std::uint64_t next_line = 0;
};

constexpr std::size_t max_rows_above_header = 10'000;

/// A splitter for each delimiter that the table could have. The comma comes first.
std::vector<RowSplitter> candidate_splitters(const ReadOptions& options);

/// Finds it or takes it from the options, and takes none of the lines. Nothing if there is no row at all. Throws
/// InputError if it fits no record type, or several. A reload may change the types while it waits.
std::optional<Header> find_header(const Lines& lines, const std::vector<const RecordInfo*>& types,
                                  const ReadOptions& options);

}  // namespace infuse::io
