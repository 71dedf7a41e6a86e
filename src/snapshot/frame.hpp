// Around a snapshot's body: the format's name, its version, the body's length, and a checksum.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

namespace infuse::snapshot {

// These throw SnapshotError.
void write_frame(std::string_view body, std::ostream& out);

/// Reads no further than its end.
std::string read_frame(std::istream& in);

[[noreturn]] void refuse_as_damaged(std::string_view why);

}  // namespace infuse::snapshot
