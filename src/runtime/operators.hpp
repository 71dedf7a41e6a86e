// Runs the operators side by side over a part of the log, and merges their events into the one promised order.
//
// An operator pauses when it holds enough events. All that is earlier than the slowest one's next step is then handed
// over, and they go on. So memory follows the violations that stand, and not those that a call raises.
#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include "base/prefetch.hpp"
#include "base/tuning.hpp"
#include "base/workers.hpp"
#include "paper/tree_engine.hpp"
#include "plan/plan.hpp"
#include "resolve/in_turn.hpp"
#include "resolve/pending_results.hpp"
#include "window/delta_log.hpp"

namespace infuse::runtime {

class Operators {
 public:
  /// Takes the events of one step.
  using Deliver = std::function<void(std::span<const ops::LinkEvent* const> events)>;

  Operators(const plan::Plan& plan, const Options& options, const base::Tuning& tuning,
            const ops::ExecutionContext& execution);

  [[nodiscard]] std::size_t shards() const { return shards_; }

  /// The resolver runs these, and not this.
  [[nodiscard]] resolve::InTurn in_turn() const { return {in_turn_, clock_readers_}; }

  /// The calling thread also does `meanwhile`, if there is one. If an operator fails, the steps before are delivered.
  void check(const window::LogPart& part, resolve::PendingResults* pending, const Deliver& deliver,
             const std::function<void()>& meanwhile);

  /// A restore raises all that stands in one step. Room that is made for that at once is less than room that grows, and
  /// it is given back afterwards, so that restoring needs no more memory than saving did.
  void reserve_events(std::size_t count);
  void release_events();

  /// They are ordered by their records' arrival.
  [[nodiscard]] std::vector<ops::LinkEvent> standing(std::uint32_t constraint) const;

  /// Null for a constraint that is joined.
  [[nodiscard]] const paper::TreeEngine* tree_of(std::uint32_t constraint) const { return trees_[constraint]; }

 private:
  /// On cache lines of its own, since its neighbour is written by another thread.
  struct alignas(base::cache_line) Unit {
    std::unique_ptr<ops::Operator> engine;
    std::span<const window::Delta> rest;
    std::vector<ops::LinkEvent> events;
    std::exception_ptr failure;
    std::uint32_t failed_step = 0;  // It counts only if the unit has no deltas left.
    double ns_per_delta = 0;        // It is 0 until the unit has been timed.

    [[nodiscard]] std::uint32_t next_step() const {
      return !rest.empty() ? rest.front().step : failure ? failed_step : UINT32_MAX;
    }
    void run(std::size_t enough);
    void run_timed(std::size_t enough);
  };

  void add_in_turn(const plan::Plan::InTurn& plan, const Options& options, const ops::ExecutionContext& execution);
  void run_ready(std::size_t enough, const std::function<void()>& meanwhile);
  void deliver_before(std::uint32_t step, const Deliver& deliver);

  const base::Tuning& tuning_;
  base::Workers workers_;
  std::size_t shards_;
  std::vector<Unit> units_;                              // The shards come first, and then the runtime trees.
  std::vector<paper::TreeEngine*> trees_;                // by constraint
  std::vector<std::unique_ptr<ops::Operator>> in_turn_;  // They stand beside `Plan::in_turn`.
  std::vector<ops::ClockReader*> clock_readers_;
  std::vector<ops::Operator*> holders_;  // For each constraint, it has the operator that is no shard, if there is one.
  Unit resolved_events_;                 // It has no engine, and only brings the resolver's events to the merge.
  bool started_ = false;

  std::vector<Unit*> concerned_;
  std::vector<Unit*> ready_;
  std::vector<const ops::LinkEvent*> merged_;
};

}  // namespace infuse::runtime
