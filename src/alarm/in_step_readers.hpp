// The operators run ahead of what has been delivered. Two readers of the log instead keep in step with the delivery,
// and so see the contexts as they stood for the event at hand: the narrator, which has the aggregates of alarms'
// messages, and a trace, if there is one.
#pragma once

#include <functional>

#include "base/tuning.hpp"
#include "join/join_shard.hpp"
#include "window/delta_log.hpp"

namespace infuse::alarm {

/// Takes each step that changed a context, whose number is a delta's source, or pushed a record.
using Trace = std::function<void(std::span<const window::Delta> step, Time instant)>;

class Followers {
 public:
  Followers(const plan::Plan& plan, const ops::Surroundings& surroundings, const base::Tuning& tuning, Trace trace)
      : narrator_(plan.narration, {}, surroundings, tuning), trace_(std::move(trace)) {}

  void start(const window::Part& part) {
    narrated_ = part.narrated;
    if (trace_) traced_ = part.traced;
    instants_ = part.instants;
  }

  [[nodiscard]] const Trace& own_trace() const { return trace_; }

  /// Over the first so many steps of the part.
  void trace(std::size_t steps) {
    while (!traced_.empty() && traced_.front().step < steps) {
      const std::span<const window::Delta> step = first_step(traced_);
      traced_ = traced_.subspan(step.size());
      trace_(step, instants_[step.front().step]);
    }
  }

  /// Likewise. Returns a scope in which to evaluate a message's terms.
  expr::Scope narrate(std::size_t steps) {
    std::span<const window::Delta> due{narrated_.begin(),
                                       std::ranges::lower_bound(narrated_, steps, {}, &window::Delta::step)};
    narrated_ = narrated_.subspan(due.size());
    std::vector<ops::LinkEvent> none;
    if (!due.empty()) narrator_.check(due, none, SIZE_MAX);
    return narrator_.scope();
  }

 private:
  join::JoinShard narrator_;
  Trace trace_;
  std::span<const window::Delta> narrated_;
  std::span<const window::Delta> traced_;
  std::span<const Time> instants_;
};

}  // namespace infuse::alarm
