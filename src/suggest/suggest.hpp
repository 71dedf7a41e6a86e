// Writes a rule file for data that has none.
//
// The data is read twice. The first pass sees its cells as text, and settles which column is the time and which hold
// numbers. The second reads it as a check would, in order of time. Its first rows show which columns tell the sensors
// apart, and then all its rows are measured in the ways that the suggested tests will measure them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "read/stream/inputs.hpp"

namespace infuse::suggest {

struct Request {
  io::Input files;  ///< They all have the same options.

  /// The column of the times, or several joined by `+`. An empty text says that there is none.
  std::optional<std::string> time = std::nullopt;

  /// The columns that tell the series apart. An empty list says that there is one series.
  std::optional<std::vector<std::string>> per = std::nullopt;

  /// It is called every so often, with the rows of the present pass and the share of all the work. It may throw.
  std::function<void(std::uint64_t rows, double share)> on_progress = [](std::uint64_t, double) {};
};

/// Throws ReadError if the data cannot be read or has nothing to check, and UsageError if the request does not fit it.
std::string rules_for(const Request& request);

}  // namespace infuse::suggest
