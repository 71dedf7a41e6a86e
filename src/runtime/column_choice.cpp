#include "runtime/column_choice.hpp"

namespace infuse::runtime {
namespace {

constexpr std::uint64_t most_patience = 1 << 20;

/// Calls with fewer records than this count as single pushes.
constexpr std::uint64_t records_of_a_large_call = 8;

/// Compacting more rows than this would hold up a single push for milliseconds.
constexpr std::uint64_t most_live_for_single_pushes = 1 << 15;

}  // namespace

ColumnChoice::ColumnChoice(const Pipeline& pipeline)
    : patience_(pipeline.tuning().records_before_columns),
      review_at_(pipeline.pushed() + patience_),
      pushed_before_(pipeline.pushed()) {
  if (!pipeline.could_be_in_columns()) give_up();
}

/// A join of pairs gains nothing from batches of one.
bool ColumnChoice::are_calls_large_enough(const Pipeline& pipeline, std::uint64_t live) const {
  if (patience_ == 0 || pipeline.pushed() - pushed_before_ >= records_of_a_large_call * calls_) return true;
  return pipeline.plan().columns->pair_joins.empty() && live <= most_live_for_single_pushes;
}

bool ColumnChoice::chooses_columns(Pipeline& pipeline) {
  const std::uint64_t late = pipeline.timeline().fed().late();
  in_order_ = late == late_before_ ? in_order_ + (pipeline.pushed() - pushed_before_) : 0;
  late_before_ = pipeline.is_in_columns() ? 0 : late;

  bool chooses = false;
  if (pipeline.is_in_columns()) {
    chooses = pipeline.pause() != Pipeline::Pause::for_elements &&
              are_calls_large_enough(pipeline, pipeline.columns().rows_when_last_counted());
    if (!chooses) patience_ = std::min(2 * patience_, most_patience);
    in_order_ = 0;
  } else {
    const std::uint64_t live = pipeline.timeline().writer().live();
    const bool has_waited = patience_ == 0 || in_order_ >= std::max({patience_, live, pipeline.delivery().standing()});
    if (has_waited && are_calls_large_enough(pipeline, live)) {
      chooses = pipeline.timeline().is_in_order();
      in_order_ = 0;
    }
  }

  calls_ = 0;
  pushed_before_ = pipeline.pushed();
  review_at_ = pipeline.pushed() + std::max<std::uint64_t>(patience_, 1);
  if (pipeline.is_in_columns() && pipeline.columns().is_crowded()) give_up();
  return chooses;
}

}  // namespace infuse::runtime
