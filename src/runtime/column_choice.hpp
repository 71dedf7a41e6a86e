// Decides when records are checked as columns, and when as elements. It changes the speed and never a result.
//
// A checker starts with elements, which can take any record. It changes to columns once records have come in order for
// a while, and back at the first record that needs an element. Each change costs as much as a restore, so it waits for
// at least as many records as are live, and for twice as long after each time that it had to change back.
#pragma once

#include "runtime/pipeline.hpp"

namespace infuse::runtime {

class ColumnChoice {
 public:
  explicit ColumnChoice(const Pipeline& pipeline);

  void count_call() { ++calls_; }

  /// The pipeline should pause once it has had so many records.
  [[nodiscard]] std::uint64_t review_at() const { return review_at_; }

  /// It takes a pipeline that has paused, and says whether the next records are to be checked as columns.
  bool chooses_columns(Pipeline& pipeline);

  /// These rules and data do not suit columns.
  void give_up() { review_at_ = UINT64_MAX; }

 private:
  [[nodiscard]] bool are_calls_large_enough(const Pipeline& pipeline, std::uint64_t live) const;

  std::uint64_t patience_;
  std::uint64_t review_at_;

  // These count from the last review.
  std::uint64_t pushed_before_;
  std::uint64_t calls_ = 0;

  std::uint64_t late_before_ = 0;
  std::uint64_t in_order_ = 0;
};

}  // namespace infuse::runtime
