#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace infuse::io {

/// A file in $TMPDIR, or else in /var/tmp, which has no name and so cannot be left behind. It throws ReadError if it
/// fails.
class TemporaryFile {
 public:
  TemporaryFile();

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(std::string_view bytes);

  /// The file must have all those bytes.
  void read(std::uint64_t offset, std::span<char> bytes);

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::uint64_t size_ = 0;
};

}  // namespace infuse::io
