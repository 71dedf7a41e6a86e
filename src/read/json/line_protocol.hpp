// InfluxDB's line protocol, as in `air,room=hall celsius=21.5,count=3i 1772618400000000000`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "read/bytes/lines.hpp"

namespace infuse::io {

/// Unlike a comment, and the statement that starts an export.
bool is_point(std::string_view line);

/// It gives the same point in Telegraf's JSON, with its measurement as "name". Throws BadRecord if the line is
/// malformed.
std::string point_as_json(std::string_view line);

/// A tag or a field, by where it starts and ends in its line. The comma or the space before it is not included.
struct PointMember {
  std::string key;
  bool is_field;
  std::size_t begin;
  std::size_t end;
};

/// The tags come first. Throws BadRecord if the line is malformed.
std::vector<PointMember> members_of_point(std::string_view line);

/// Whether the first line that is no comment is a point with a time. It takes none of the lines.
bool starts_with_line_protocol(const Lines& lines);

}  // namespace infuse::io
