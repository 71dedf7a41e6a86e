// The three output formats. Whatever a record or a rule file holds, it stays text in each of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <infuse/outcome.hpp>

namespace infuse::io {

enum class OutputFormat : std::uint8_t { text, json, links };

/// Where a record came from, as its tag.
struct Place {
  std::size_t file;
  std::uint64_t line;

  static constexpr int line_bits = 44;
  static Place of(std::uint64_t tag) { return {tag >> line_bits, tag & ((std::uint64_t{1} << line_bits) - 1)}; }
  [[nodiscard]] std::uint64_t tag() const { return std::uint64_t{file} << line_bits | line; }
};

struct EventWriter {
  OutputFormat format = OutputFormat::text;
  std::vector<std::string> files;
  bool colour = false;

  /// Only `json` says anything of a clearing.
  void append(const Event& event, std::string& out) const;
};

}  // namespace infuse::io
