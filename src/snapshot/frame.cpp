#include "snapshot/frame.hpp"

#include <fmt/format.h>

#include <boost/endian/buffers.hpp>
#include <boost/endian/conversion.hpp>
#include <istream>
#include <ostream>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <infuse/outcome.hpp>

namespace infuse::snapshot {
namespace {

constexpr std::uint64_t version = 3;

using Word = boost::endian::little_uint64_buf_t;

void write_word(std::uint64_t number, std::ostream& out) {
  out.write(reinterpret_cast<const char*>(Word{number}.data()), sizeof(Word));
}

/// It grows only as the bytes come, since a damaged length may be anything.
std::string read_up_to(std::uint64_t size, std::istream& in) {
  constexpr std::size_t first_piece = 4096;
  const auto at_hand = static_cast<std::size_t>(std::max<std::streamsize>(in.rdbuf()->in_avail(), 0));
  std::string bytes;
  while (bytes.size() < size && in) {
    const std::size_t before = bytes.size();
    bytes.resize(std::min<std::uint64_t>(size, std::max({2 * before, first_piece, at_hand})));
    in.read(bytes.data() + before, static_cast<std::streamsize>(bytes.size() - before));
    bytes.resize(before + static_cast<std::size_t>(in.gcount()));
  }
  if (in.bad()) throw SnapshotError("the snapshot cannot be read");
  return bytes;
}

std::string read_all(std::uint64_t size, std::istream& in) {
  std::string bytes = read_up_to(size, in);
  if (bytes.size() < size) throw SnapshotError("the snapshot is cut short, or its length is damaged");
  return bytes;
}

std::uint64_t read_word(std::istream& in) {
  return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(read_all(sizeof(Word), in).data()));
}

/// From version 3 on the version is the seed, so that a damaged version is not taken for an earlier one.
std::uint64_t checksum(std::string_view body, std::uint64_t of_version) {
  return XXH64(body.data(), body.size(), of_version < 3 ? 0 : of_version);
}

}  // namespace

void write_frame(std::string_view body, std::ostream& out) {
  out.write(signature.data(), signature.size());
  write_word(version, out);
  write_word(body.size(), out);
  out.write(body.data(), static_cast<std::streamsize>(body.size()));
  write_word(checksum(body, version), out);
  if (!out.flush()) throw SnapshotError("the snapshot could not be written");
}

Frame read_frame(std::istream& in) {
  if (!in) throw SnapshotError("the snapshot cannot be read");
  if (!signature.starts_with(read_up_to(signature.size(), in))) throw SnapshotError("this is not an infuse snapshot");
  const std::uint64_t given = read_word(in);
  if (given == 0) refuse_as_damaged("it has no version");
  if (given > version) {
    throw SnapshotError(fmt::format(
        "the snapshot is of a later version, {}, or is damaged; this release reads up to version {}", given, version));
  }
  std::string body = read_all(read_word(in), in);
  if (read_word(in) != checksum(body, given)) refuse_as_damaged("its checksum is wrong");
  return {given, std::move(body)};
}

void refuse_as_damaged(std::string_view why) { throw SnapshotError(fmt::format("the snapshot is damaged: {}", why)); }

}  // namespace infuse::snapshot
