// What falls due, in order of time.
//
// Records mostly arrive in order, so timers with one offset from their record's time are set in order too, and a plain
// queue for each offset keeps them sorted for free. Only the others need a search tree.
#pragma once

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "base/steps.hpp"

namespace infuse::store {

constexpr Time never = Time::max();

struct Timer {
  Time due;
  base::Element* element;
  std::uint32_t context;
  base::Slot slot;
  bool enters;

  bool operator<(const Timer& other) const {
    return std::tie(due, context, slot, enters) < std::tie(other.due, other.context, other.slot, other.enters);
  }
};

/// Timers that were set in the order in which they fall due.
class TimerQueue {
 public:
  explicit TimerQueue(Duration offset) : offset_(offset) {}

  [[nodiscard]] Duration offset() const { return offset_; }
  [[nodiscard]] Time next() const { return next_; }
  [[nodiscard]] bool can_end_with(Time due) const { return timers_.empty() || timers_.back().due <= due; }

  void push(const Timer& timer) {
    timers_.emplace_back() = timer;
    next_ = std::min(next_, timer.due);
  }

  Timer pop() {
    const Timer timer = timers_[first_++];
    if (first_ >= timers_.size() - first_) timers_.erase(timers_.begin(), timers_.begin() + std::exchange(first_, 0));
    next_ = timers_.empty() ? never : timers_[first_].due;
    // Its element was last touched a whole window ago.
    if (first_ + lookahead < timers_.size()) base::prefetch_to_write(timers_[first_ + lookahead].element, 0);
    return timer;
  }

 private:
  static constexpr std::size_t lookahead = 4;

  Duration offset_;
  Time next_ = never;
  std::vector<Timer> timers_;
  std::uint32_t first_ = 0;
};

class Timers {
 public:
  using Queue = std::uint32_t;

  Queue queue_for(Duration offset) {
    auto queue = std::ranges::find(queues_, offset, &TimerQueue::offset);
    if (queue == queues_.end()) queue = queues_.emplace(queue, offset);
    return static_cast<Queue>(queue - queues_.begin());
  }

  void set(Queue queue, const Timer& timer) {
    if (!queues_[queue].can_end_with(timer.due)) return set_cancellable(timer);
    queues_[queue].push(timer);
    next_ = std::min(next_, timer.due);
  }

  void set_cancellable(Timer timer) {
    others_.insert(timer);
    next_ = std::min(next_, timer.due);
  }

  void cancel(const Timer& timer) {
    others_.erase(timer);
    find_next();
  }

  [[nodiscard]] Time next() const { return next_; }

  /// Removes all that are due at `next()`, and calls `take(timer)` for each, in no particular order.
  void take_next(const auto& take) {
    for (TimerQueue& queue : queues_) {
      while (queue.next() == next_) take(queue.pop());
    }
    while (!others_.empty() && others_.begin()->due == next_) take(others_.extract(others_.begin()).value());
    find_next();
  }

 private:
  void find_next() {
    Time next = others_.empty() ? never : others_.begin()->due;
    for (const TimerQueue& queue : queues_) next = std::min(next, queue.next());
    next_ = next;
  }

  std::vector<TimerQueue> queues_;
  std::set<Timer> others_;
  Time next_ = never;
};

}  // namespace infuse::store
