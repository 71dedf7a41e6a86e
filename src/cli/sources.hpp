#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "read/stream/inputs.hpp"

namespace infuse::cli {

/// The files of a run, checked against the rules before any is read.
struct Sources {
  /// `earlier` has the names of the files that restored records are from. They are numbered after this run's.
  Sources(const CheckArguments& arguments, const Rules& rules, const std::vector<std::string>& earlier);

  /// The files to load, and then the data.
  [[nodiscard]] std::vector<io::DataFile> files() const;

  /// Whether the data has an end. An interrupt is how a pipe ends, but it leaves a file unchecked.
  [[nodiscard]] bool is_finite() const;

  io::Input loads;
  std::vector<io::Input> inputs;  ///< They are merged by time.
  io::FileNames names;
};

/// The path `-` is standard input. The file's name is added to the names, and its number is its place there.
io::DataFile data_file(const std::string& path, const ReadOptions& reading, std::vector<std::string>& names);

/// The field that `--clock` names, or an empty text for `records` and `wall`. Throws UsageError if the rules lack it.
std::string clock_field_of(const CheckArguments& arguments, const Rules& rules);

}  // namespace infuse::cli
