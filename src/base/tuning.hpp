#pragma once

#include <cstddef>
#include <functional>

namespace infuse::base {

/// Sizes that change the speed and never a result. Tests make them tiny, so that a short history crosses every edge.
struct Tuning {
  std::size_t inputs_per_slice = 64;     ///< So many inputs of a chunk are made into elements and marked together.
  std::size_t steps_per_part = 4096;     ///< Enough to be worth a fork.
  std::size_t buffered_events = 16'384;  ///< Operators pause when they hold this many between them.
  std::size_t large_bucket = 48;         ///< A search that scans more rows of one key than this starts an R-tree.
  std::size_t shards = 0;                ///< 0 suits the threads.

  std::size_t rows_per_batch = 512;           ///< The column operators take so many rows at once.
  std::size_t spare_rows = 1024;              ///< They may keep so many rows that are no longer live.
  std::size_t records_before_columns = 1024;  ///< They take over only after so many records have come in order.

  /// If there is one, every part is shared between the threads, however small, and each calls this before an operator.
  std::function<void(std::size_t jobs)> before_each_job = nullptr;
};

}  // namespace infuse::base
