// For the programs that ship with infuse. Like all in `detail`, it may change in any release.
#pragma once

#include <cstdint>
#include <optional>

#include <infuse/value.hpp>

namespace infuse::detail {

/// The records that came too late for a context that they were bound for.
struct Misses {
  std::uint64_t records = 0;

  // Of the first.
  std::uint64_t tag = 0;
  Time time;
  Time clock;
  std::optional<std::uint64_t> mover;  ///< The tag of the record that had moved the clock, if one had.
};

}  // namespace infuse::detail
