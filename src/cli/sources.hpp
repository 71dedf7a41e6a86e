#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace infuse::cli {

struct SourceFile {
  std::string path;
  io::ReadOptions reading;
  const ContextInfo* loads = nullptr;
  bool merged = false;  ///< Given as TYPE=FILE.
};

/// The files of a run, checked against the rules before any is read. A file's number is its place here.
struct Sources {
  Sources(const CheckArguments& arguments, const Rules& rules);

  [[nodiscard]] std::vector<std::string> names() const;

  std::vector<SourceFile> files;
  std::optional<Duration> max_jump_in_merge;
  std::optional<std::uint64_t> total_bytes = 0;  ///< Nothing if one is a stream.
};

}  // namespace infuse::cli
