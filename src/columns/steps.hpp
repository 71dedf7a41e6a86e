// Numbers the steps of a batch. Each record makes one or two, and so does each instant at which anything expires.
//
// There are no timers. Rows come in order of time, so the expiries of each length of window are in order too, and the
// steps are a merge of a few sorted lists.
#pragma once

#include "base/queue.hpp"
#include "columns/findings.hpp"
#include "plan/plan.hpp"
#include "window/step_instants.hpp"

namespace infuse::columns {

class StepNumbering {
 public:
  StepNumbering(const language::Program& program, const plan::Plan& plan, Rows& rows);

  /// Notes when the batch's rows will expire. They must have their windows.
  void add_batch();

  /// A test of `now` changes at this instant, so that is a step.
  void add_instant(std::int64_t instant) { ticks_.push_back({instant, tick}); }

  /// Makes the steps of so many rows of the batch, and of the time up to the clock.
  void number(std::size_t rows, std::int64_t clock);

  // These are about the steps that were made last.
  [[nodiscard]] const window::StepInstants& instants() const { return instants_; }
  [[nodiscard]] std::uint32_t step_of(Moment moment) const;

  /// Adds to the count of each of `Plan::context_sets` the steps that changed it.
  void count(std::span<std::uint64_t> counts) const;

  [[nodiscard]] std::optional<Time> next_due();

 private:
  static constexpr WindowSet tick = window_bit(plan::ColumnPlan::most_windows);

  struct Due {
    std::int64_t instant;
    WindowSet windows;  // It is empty if the row has been pushed out of a `keep last` before then.
  };

  /// The expiries of the contexts that keep their rows for one duration.
  struct Lane {
    std::int64_t keep;
    WindowSet windows;
    std::vector<Due> queue = {};  // Only those from `first` to `end` are waiting.
    std::size_t first = 0;
    std::size_t end = 0;
    std::uint64_t erased = 0;  // An expiry's number is its place in the queue plus this.

    // A `keep last` has a lane to itself, and the numbers of each key's expiries.
    const Rows::Key* key = nullptr;
    std::size_t most_members = 0;
    std::vector<base::Queue<std::uint64_t>> members = {};
  };

  void add_batch(Lane& lane);
  void add_batch_among_newest(Lane& lane);
  std::span<const Due> take_due(std::int64_t clock);
  std::span<const Due> merged(std::span<const Due> a, std::span<const Due> b);
  std::size_t list_expiries(std::span<const Due> due);

  std::vector<WindowSet> context_sets_;
  Rows& rows_;
  WindowSet contexts_ = 0;
  WindowSet momentary_ = 0;
  std::vector<Lane> lanes_;
  std::vector<Due> ticks_;
  std::vector<Due> merged_;
  std::vector<Due> merged_before_;

  // These are of the last batch. The first two have one entry for each instant at which something happened.
  std::vector<Time> expiries_;
  std::vector<WindowSet> expired_windows_;
  std::size_t expiry_count_ = 0;
  std::vector<Time> row_times_;
  window::StepInstants instants_;
};

}  // namespace infuse::columns
