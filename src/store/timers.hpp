// What falls due, in order of time.
//
// Records mostly arrive in order, so timers with one offset from their record's time are set in order too, and a plain
// queue for each offset keeps them sorted for free. Only the others need a search tree. A tournament between the queues
// says which is next.
#pragma once

#include <algorithm>
#include <bit>
#include <deque>
#include <set>
#include <tuple>
#include <vector>

#include "base/element.hpp"

namespace infuse::store {

constexpr Time never = Time::max();

struct Timer {
  Time due;
  base::Element* element;
  std::uint32_t cohort;
  bool enters;

  bool operator<(const Timer& other) const {
    return std::tie(due, cohort, element->arrival, enters) <
           std::tie(other.due, other.cohort, other.element->arrival, other.enters);
  }
};

class Timers {
 public:
  /// Queues are numbered from 0.
  explicit Timers(std::size_t queues) : queues_(queues), leaves_(std::bit_ceil(queues + 1)), matches_(2 * leaves_) {}

  [[gnu::always_inline]] void set(std::size_t queue, const Timer& timer) {
    std::deque<Timer>& timers = queues_[queue];
    if (timers.empty()) {
      replay(queue, timer.due);
    } else if (timer.due < timers.back().due) [[unlikely]] {
      return set_cancellable(timer);
    }
    timers.emplace_back(timer.due, timer.element, timer.cohort, timer.enters);  // by parts: copying a temporary stalls
  }

  [[gnu::noinline]] void set_cancellable(Timer timer) {
    others_.insert(timer);
    replay_others();
  }

  void cancel(const Timer& timer) {
    others_.erase(timer);
    replay_others();
  }

  [[nodiscard]] Time next() const { return matches_[1].due; }

  /// One of those that are due at `next()`.
  Timer take() {
    const std::size_t queue = matches_[1].queue;
    if (queue == queues_.size()) {
      const Timer timer = others_.extract(others_.begin()).value();
      replay_others();
      return timer;
    }
    std::deque<Timer>& timers = queues_[queue];
    const Timer timer = timers.front();
    timers.pop_front();
    if (timers.empty()) return replay(queue, never), timer;
    replay(queue, timers.front().due);
    __builtin_prefetch(timers.front().element->words(1));  // it was last touched a whole window ago
    return timer;
  }

 private:
  struct Winner {
    Time due = never;
    std::size_t queue = 0;
  };

  void replay(std::size_t queue, Time due) {
    Winner* const matches = matches_.data();
    std::size_t at = leaves_ + queue;
    for (matches[at] = {due, queue}; at > 1; matches[at /= 2] = {due, queue}) {
      const Winner& rival = matches[at ^ 1];
      queue ^= (queue ^ rival.queue) & -static_cast<std::size_t>(rival.due < due);  // no branch, as it is a toss-up
      due = std::min(due, rival.due);
    }
  }

  void replay_others() { replay(queues_.size(), others_.empty() ? never : others_.begin()->due); }

  std::vector<std::deque<Timer>> queues_;
  std::set<Timer> others_;  // they play as one more queue
  std::size_t leaves_;
  std::vector<Winner> matches_;  // a complete binary tree, with its root at 1
};

}  // namespace infuse::store
