// The frame around a snapshot's body has the format's name, its version, the body's length, and a checksum.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace infuse::snapshot {

constexpr std::string_view signature = "infuse snapshot\n";

struct Frame {
  std::uint64_t version = 0;
  std::string body;
};

// These throw SnapshotError.
void write_frame(std::string_view body, std::ostream& out);

/// Reads no further than its end.
Frame read_frame(std::istream& in);

[[noreturn]] void refuse_as_damaged(std::string_view why);

}  // namespace infuse::snapshot
