#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace infuse::cli {

struct SourceFile {
  std::string path;
  ReadOptions reading;
  const ContextInfo* loads = nullptr;
  bool is_stream = false;
  bool merged = false;  ///< Given as TYPE=FILE, or a further stream of a live run.
};

/// The files of a run, checked against the rules before any is read. A file's number is its place here.
struct Sources {
  Sources(const CheckArguments& arguments, const Rules& rules, std::vector<std::string> earlier);

  /// Throws UsageError if they could not go on under these rules, once the loading is over.
  void check_against(const CheckArguments& arguments, const Rules& rules) const;

  /// Those of the files, and then the earlier ones.
  [[nodiscard]] std::vector<std::string> names() const;

  std::vector<SourceFile> files;
  std::vector<std::string> earlier_names;  ///< Of the files that restored records are from.
  std::optional<std::string> clock_field;
  bool keeps_state;
  bool sorts;
  bool merges_live = false;
  std::optional<Duration> max_jump_in_merge;
  std::optional<std::uint64_t> total_bytes = 0;  ///< Nothing if one is a stream.
};

}  // namespace infuse::cli
