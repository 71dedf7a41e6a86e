#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace infuse::io {

/// Where a record came from, as its tag.
struct Place {
  std::size_t file;
  std::uint64_t line;

  static constexpr int line_bits = 44;
  static Place of(std::uint64_t tag) { return {tag >> line_bits, tag & ((std::uint64_t{1} << line_bits) - 1)}; }
  [[nodiscard]] std::uint64_t tag() const { return std::uint64_t{file} << line_bits | line; }

  /// `FILE:LINE`
  [[nodiscard]] std::string in(const std::vector<std::string>& files) const {
    return files[file] + ':' + std::to_string(line);
  }
};

}  // namespace infuse::io
