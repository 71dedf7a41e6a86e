// The operators run ahead of what has been delivered. Two readers of the log instead keep in step with the delivery,
// and so see the contexts as they stood for the event at hand: the reader for messages' aggregates, which has the
// aggregates of alarms' messages, and a trace, if there is one.
#pragma once

#include <functional>

#include "base/tuning.hpp"
#include "join/join_shard.hpp"
#include "window/delta_log.hpp"

namespace infuse::alarm {

/// Takes each step that changed a context, whose number is a delta's source, or pushed a record.
using Trace = std::function<void(std::span<const window::Delta> step, Time instant)>;

class InStepReaders {
 public:
  InStepReaders(const plan::Plan& plan, const ops::ExecutionContext& execution, const base::Tuning& tuning, Trace trace)
      : message_aggregates_(plan.message_network, {}, execution, tuning), trace_(std::move(trace)) {}

  void start(const window::LogPart& part) {
    for_messages_ = part.for_messages;
    if (trace_) traced_ = part.traced;
    instants_ = part.instants;
  }

  [[nodiscard]] const Trace& own_trace() const { return trace_; }

  /// Shows the trace the first so many steps of the part.
  void trace(std::size_t steps) {
    while (!traced_.empty() && traced_.front().step < steps) {
      const std::span<const window::Delta> step = first_step(traced_);
      traced_ = traced_.subspan(step.size());
      trace_(step, instants_[step.front().step]);
    }
  }

  /// Brings the messages' aggregates up to the first so many steps of the part. It returns a scope in which to evaluate
  /// a message's terms.
  expr::Scope scope_for_messages(std::size_t steps) {
    std::span<const window::Delta> due{for_messages_.begin(),
                                       std::ranges::lower_bound(for_messages_, steps, {}, &window::Delta::step)};
    for_messages_ = for_messages_.subspan(due.size());
    std::vector<ops::LinkEvent> none;
    if (!due.empty()) message_aggregates_.check(due, none, SIZE_MAX);
    return message_aggregates_.scope();
  }

 private:
  join::JoinShard message_aggregates_;
  Trace trace_;
  std::span<const window::Delta> for_messages_;
  std::span<const window::Delta> traced_;
  window::StepInstants instants_;
};

}  // namespace infuse::alarm
