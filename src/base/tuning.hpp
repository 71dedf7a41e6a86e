#pragma once

#include <cstddef>

namespace infuse::base {

/// Sizes that change the speed and never a result. Tests make them tiny, so that a short history crosses every edge.
struct Tuning {
  std::size_t inputs_per_slice = 64;  ///< Of a chunk, made into elements and sifted together.
  std::size_t steps_per_part = 4096;  ///< Enough to be worth a fork.
  std::size_t held_events = 16'384;   ///< Operators pause when they hold this many between them.
  std::size_t crowd = 48;             ///< A search that scans more rows of one key than this starts a box tree.
  std::size_t shards = 0;             ///< 0 suits the threads.
  bool always_shares = false;         ///< Uses the threads even where waking them takes longer than the work.
};

}  // namespace infuse::base
