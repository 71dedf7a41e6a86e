// What falls due, in order of time.
//
// Records mostly arrive in order, so timers with one offset from their record's time are set in order too, and a plain
// queue for each offset keeps them sorted for free. Only the others need a search tree.
#pragma once

#include <algorithm>
#include <deque>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "data/steps.hpp"

namespace infuse::pool {

struct Timer {
  Time due;
  data::Element* element;
  std::uint32_t context;
  data::Slot slot;
  bool enters;

  bool operator<(const Timer& other) const {
    return std::tie(due, context, slot, enters) < std::tie(other.due, other.context, other.slot, other.enters);
  }
};

class Timers {
 public:
  using Queue = std::uint32_t;
  static constexpr Time never = Time::max();

  Queue queue_for(Duration offset) {
    auto queue = std::ranges::find(queues_, offset, &InOrder::offset);
    if (queue == queues_.end()) queue = queues_.insert(queue, {offset});
    return static_cast<Queue>(queue - queues_.begin());
  }

  void set(Queue queue, const Timer& timer) {
    std::deque<Timer>& timers = queues_[queue].timers;
    if (!timers.empty() && timer.due < timers.back().due) return set_cancellable(timer);
    timers.push_back(timer);
    next_ = std::min(next_, timer.due);
  }

  void set_cancellable(const Timer& timer) {
    others_.insert(timer);
    next_ = std::min(next_, timer.due);
  }

  void cancel(const Timer& timer) {
    others_.erase(timer);
    next_ = others_.empty() ? never : others_.begin()->due;
    for (const InOrder& queue : queues_) {
      if (!queue.timers.empty()) next_ = std::min(next_, queue.timers.front().due);
    }
  }

  [[nodiscard]] Time next() const { return next_; }

  /// Removes all that are due at `next()`, and calls `take(timer)` for each, in no particular order.
  void take_next(const auto& take) {
    const Time instant = std::exchange(next_, never);
    for (auto& [offset, timers] : queues_) {
      for (; !timers.empty() && timers.front().due == instant; timers.pop_front()) take(timers.front());
      if (!timers.empty()) next_ = std::min(next_, timers.front().due);
    }
    for (; !others_.empty() && others_.begin()->due == instant; others_.erase(others_.begin())) take(*others_.begin());
    if (!others_.empty()) next_ = std::min(next_, others_.begin()->due);
  }

 private:
  struct InOrder {
    Duration offset;
    std::deque<Timer> timers;
  };

  std::vector<InOrder> queues_;
  std::set<Timer> others_;
  Time next_ = never;
};

}  // namespace infuse::pool
