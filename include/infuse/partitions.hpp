// How rules split over machines, as Spark needs to know.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <infuse/rules.hpp>

namespace infuse {

/// Some constraints that split alike, with their alarms and resolutions. It holds for input in order of time, whose
/// managed contexts are filled in one step before the first record and then left alone.
struct Partitioning {
  enum class By : std::uint8_t { key, time, nothing };

  By by = By::nothing;
  std::vector<std::size_t> constraints;

  /// The fed types and the managed contexts that they need, each with its fields of the key. A managed context with
  /// none goes whole to every part.
  std::map<std::string, std::vector<std::string>> types;
  std::map<std::string, std::vector<std::string>> contexts;

  Duration overlap{};       ///< A slice of time also needs the records of so long before it.
  std::string description;  ///< It is for people. If nothing splits them, it says why.
};

/// Each constraint is in one of them. `Rules::with_only` gives the rules for each.
INFUSE_API std::vector<Partitioning> partitionings(const Rules& rules);

}  // namespace infuse
