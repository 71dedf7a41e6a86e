// What falls due, in order of time.
//
// Records mostly arrive in order, so timers with one offset from their record's time are set in order too, and a plain
// queue for each offset keeps them sorted for free. Only the others need a search tree. A tournament between the queues
// says which is next.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "base/element.hpp"

namespace infuse::window {

constexpr Time never = Time::max();

struct Timer {
  Time due;
  base::Element* element;
  std::uint32_t window_group;
  bool enters;

  bool operator<(const Timer& other) const {
    return std::tie(due, window_group, element->arrival, enters) <
           std::tie(other.due, other.window_group, other.element->arrival, other.enters);
  }
};

/// A queue in linked blocks, which unlike an array never has to move. The place past its last is never due.
class TimerQueue {
 public:
  TimerQueue() = default;
  TimerQueue(const TimerQueue&) = delete;
  TimerQueue& operator=(const TimerQueue&) = delete;
  ~TimerQueue() {
    while (first_) first_ = std::move(first_->next);
  }

  [[nodiscard]] const Timer& front() const { return *front_; }
  [[nodiscard]] Time latest() const { return latest_; }

  void push(Time due, base::Element* element, std::uint32_t window_group, bool enters) {
    Timer* const place = end_;
    if (++end_ == std::to_address(last_->timers.end())) [[unlikely]]
      add_block();
    end_->due = never;
    // By parts, since copying a temporary would stall.
    std::tie(place->due, place->element, place->window_group, place->enters) =
        std::tie(due, element, window_group, enters);
    latest_ = due;
  }

  void pop() {
    if (++front_ == std::to_address(first_->timers.end())) [[unlikely]]
      drop_block();
  }

 private:
  struct Block {
    std::array<Timer, 64> timers{Timer{never}};
    std::unique_ptr<Block> next;
  };

  [[gnu::noinline]] void add_block() {
    last_->next = spare_ ? std::move(spare_) : std::make_unique<Block>();
    last_ = last_->next.get();
    end_ = last_->timers.data();
  }

  [[gnu::noinline]] void drop_block() {
    spare_ = std::exchange(first_, std::move(first_->next));
    front_ = first_->timers.data();
  }

  std::unique_ptr<Block> first_ = std::make_unique<Block>();
  std::unique_ptr<Block> spare_;
  Block* last_ = first_.get();
  Timer* front_ = first_->timers.data();
  Timer* end_ = front_;
  Time latest_ = Time::min();
};

class Timers {
 public:
  /// Queues are numbered from 0.
  explicit Timers(std::size_t queues)
      : queues_(queues), others_place_(queues), leaves_(std::bit_ceil(queues + 1)), matches_(2 * leaves_) {}

  [[gnu::always_inline]] void set(std::size_t number, Time due, base::Element* element, std::uint32_t window_group,
                                  bool enters) {
    TimerQueue& queue = queues_[number];
    if (due < queue.latest()) [[unlikely]]
      return set_cancellable({due, element, window_group, enters});
    if (queue.front().due == never) replay(number, due);
    queue.push(due, element, window_group, enters);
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
  [[gnu::always_inline]] Timer take() {
    const std::size_t number = matches_[1].queue;
    if (number == others_place_) [[unlikely]]
      return take_other();
    TimerQueue& queue = queues_[number];
    const Timer timer = queue.front();
    queue.pop();
    replay(number, queue.front().due);
    __builtin_prefetch(queue.front().element);  // It was last touched a whole window ago.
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
      queue ^= (queue ^ rival.queue) & -static_cast<std::size_t>(rival.due < due);  // A branch would be mispredicted.
      due = std::min(due, rival.due);
    }
  }

  [[gnu::noinline]] Timer take_other() {
    const Timer timer = others_.extract(others_.begin()).value();
    replay_others();
    return timer;
  }

  void replay_others() { replay(others_place_, others_.empty() ? never : others_.begin()->due); }

  std::vector<TimerQueue> queues_;
  std::set<Timer> others_;  // They count as one more queue.
  std::size_t others_place_;
  std::size_t leaves_;
  std::vector<Winner> matches_;  // It is a complete binary tree, with its root at 1.
};

}  // namespace infuse::window
