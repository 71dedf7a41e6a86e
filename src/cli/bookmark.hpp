// What the command keeps in a snapshot beside the checker. Users have files of it, so a field's number and meaning
// stay.
#pragma once

#include <string>
#include <vector>

#include "cli/row_writer.hpp"

namespace infuse::cli {

struct Bookmark {
  /// Beside a snapshot of version 1, these count the pushed records, and those that the checker never saw because the
  /// readers refused them. A checker now counts those itself.
  std::uint64_t pushed = 0;
  std::uint64_t rejected = 0;

  std::vector<std::string> files;  ///< A record's tag has the place of its file here.
  std::string clock;
  std::uint64_t shown_alarms = 0;
  std::uint64_t loaded = 0;                   ///< A digest of what `--load` gave.
  std::optional<RowWriter::Backlog> backlog;  ///< Only `clean` and `flag` have one.
  std::optional<std::string> runner;          ///< Only `run` has one.
  std::string unwritten;                      ///< The results that were made durable before they were written.
};

std::string encode(const Bookmark& bookmark);

/// Nothing if it is another program's.
std::optional<Bookmark> decode_bookmark(std::string_view bytes);

}  // namespace infuse::cli
