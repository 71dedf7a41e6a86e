#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "read/stream/temporary_file.hpp"

namespace infuse::io {

/// Sorts items stably by key, in bounded memory. It sorts as many as fit by radix, and writes them to a temporary file
/// as one **run**. At the end it merges the runs. Its functions throw ReadError if that file fails.
class Sorter {
 public:
  struct Item {
    std::uint64_t number = 0;  ///< It is what `add` returned.
    std::string_view bytes;
  };

  struct Key {
    std::int64_t major = std::numeric_limits<std::int64_t>::min();
    std::uint32_t minor = 0;

    auto operator<=>(const Key&) const = default;
  };

  explicit Sorter(std::size_t bytes_per_run = std::size_t{16} << 20) : bytes_per_run_(bytes_per_run) {}

  /// Returns the item's number, from 1.
  std::uint64_t add(Key key, std::string_view bytes);

  /// It is called after the last `add`, and gives nothing at the end. An item is valid until the next call.
  std::optional<Item> next();

  [[nodiscard]] double share_given() const { return static_cast<double>(given_) / static_cast<double>(added_ + 1); }

 private:
  /// It stands before each item's bytes, in memory and in the file.
  struct Header {
    std::int64_t major;
    std::uint32_t minor;
    std::uint32_t size;
    std::uint64_t number;
  };

  /// An item in memory.
  struct Entry {
    std::int64_t major;
    std::uint32_t minor;
    std::uint32_t offset;

    auto operator<=>(const Entry&) const = default;
  };

  struct Run {
    std::uint64_t next_offset;  // These two are places in the file.
    std::uint64_t end;
    std::string buffer = {};
    std::size_t taken = 0;  // The run's first item starts here in the buffer.
  };

  /// The first item of a run. Of equal keys, that of the earlier run comes first.
  struct Head {
    std::int64_t major;
    std::uint32_t minor;
    std::uint32_t run;

    auto operator<=>(const Head&) const = default;
  };

  static Header header_at(const char* bytes);
  void sort_entries();
  void write_run();
  void start_giving();
  void push_head_of(std::uint32_t run);
  void buffer_at_least(Run& run, std::size_t bytes);

  std::size_t bytes_per_run_;
  std::string items_;
  std::vector<Entry> entries_;
  std::uint64_t added_ = 0;
  std::uint64_t given_ = 0;
  bool is_giving_ = false;

  std::optional<TemporaryFile> file_;
  std::vector<Run> runs_;
  std::vector<Head> heads_;  // It is a heap, with the least first.
  std::optional<std::uint32_t> last_run_;
};

}  // namespace infuse::io
