#pragma once

#include <atomic>
#include <memory>

#include "runtime/column_choice.hpp"
#include "runtime/pipeline.hpp"
#include "state/retire.hpp"

namespace infuse::runtime {

/// All that a Checker is, at an address that does not move. New rules get a new pipeline, which is made beside the old
/// one and takes its place only once nothing more can go wrong.
class Core {
 public:
  explicit Core(std::unique_ptr<Pipeline> pipeline)
      : first_rules_(pipeline->rules()), pipeline_(std::move(pipeline)), column_choice_(*pipeline_) {}

  /// Takes all the inputs of a call. If the first record turns out to have had a wrong time, this also sets the clock
  /// back.
  Outcome apply(const store::Chunk& first, const Pipeline::Chunks& more = {});

  /// For Pipeline::catch_up, `drain` and `settle`, before which the same may turn out.
  Outcome end_input(Outcome (Pipeline::*ending)());

  Outcome drop(const base::Element& element);
  Outcome reload(const Rules& rules);
  Outcome rewind(Time time);
  Outcome retire(const state::Device& device);

  /// It keeps the same rules and state, with a trace from here on.
  void trace(const alarm::Trace& trace);

 private:
  friend class Call;

  /// Goes on with a new pipeline, which takes over this state.
  Outcome replace_pipeline(const Rules& rules, state::State state, bool is_reload,
                           const state::Device* retired = nullptr);

  /// Goes on under the same rules with a new pipeline, which no result shows. It returns false, and changes nothing, if
  /// that was to be in columns and cannot.
  bool hand_over(const alarm::Trace& trace, bool in_columns);

  Rules first_rules_;  // The predicates' field handles may point into them.
  std::unique_ptr<Pipeline> pipeline_;
  ColumnChoice column_choice_;
  std::atomic<bool> busy_ = false;
};

/// Moves a later call's results to the end of an earlier one's.
void append(Outcome later, Outcome& to);

/// The right to use a core for the length of one call. It keeps the core alive, since a predicate or a sink may destroy
/// its checker. Throws UsageError if there is no core, or it is in use, or has failed.
class Call {
 public:
  explicit Call(std::shared_ptr<Core> core);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() { core_->busy_.store(false, std::memory_order_release); }

  [[nodiscard]] Core& core() const { return *core_; }
  Pipeline* operator->() const { return core_->pipeline_.get(); }
  Pipeline& operator*() const { return *core_->pipeline_; }

 private:
  std::shared_ptr<Core> core_;
};

}  // namespace infuse::runtime
