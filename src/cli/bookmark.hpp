// What the command keeps in a snapshot beside the checker. Users have files of it, so a field's number and meaning
// stay.
#pragma once

#include <string>
#include <vector>

#include "cli/row_writer.hpp"

namespace infuse::cli {

/// Each is the bytes of `Runner::save`.
struct SavedMachines {
  std::string common;
  std::string per = {};
  std::vector<std::pair<std::string, std::string>> by_key = {};
};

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
  std::optional<SavedMachines> machines;      ///< Only `run` and `serve` have them.
  std::string unwritten;                      ///< The results that were made durable before they were written.
  std::optional<std::string> server;          ///< Only `serve` has this.
};

std::string encode(const Bookmark& bookmark);

/// Nothing if it is another program's.
std::optional<Bookmark> decode_bookmark(std::string_view bytes);

}  // namespace infuse::cli
