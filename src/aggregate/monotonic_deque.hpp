// The best item of a window whose oldest always leave first.
//
// An item can never be the best once one as good will outlast it, and is dropped. Those that remain get worse as they
// get newer, so the best is the oldest. A change costs O(1) on average, and O(log n) for an item that comes late.
#pragma once

#include <map>

#include "base/element.hpp"
#include "base/queue.hpp"

namespace infuse::aggregate {

template <typename Item, typename Better>
class MonotonicDeque {
 public:
  void insert(base::TimeAndArrival since, Item item) {
    if (!steps_.empty() && since < steps_.back().since) return insert_late(since, std::move(item));
    while (!steps_.empty() && !Better{}(steps_.back().item, item)) steps_.pop_back();
    steps_.push_back({since, std::move(item)});
  }

  /// Those that leave in one step may be named in any order.
  void erase_through(base::TimeAndArrival since) {
    while (!steps_.empty() && steps_.front().since <= since) steps_.pop_front();
    if (!late_.empty()) late_.erase(late_.begin(), late_.upper_bound(since));
  }

  /// Null if there is none.
  [[nodiscard]] const Item* best() const {
    const Item* const in_order = steps_.empty() ? nullptr : &steps_.front().item;
    return !late_.empty() && (!in_order || Better{}(late_.begin()->second, *in_order)) ? &late_.begin()->second
                                                                                       : in_order;
  }

 private:
  struct Step {
    base::TimeAndArrival since;
    Item item;
  };

  void insert_late(base::TimeAndArrival since, Item item) {
    const auto newer = late_.upper_bound(since);
    if (newer != late_.end() && !Better{}(item, newer->second)) return;
    while (newer != late_.begin() && !Better{}(std::prev(newer)->second, item)) late_.erase(std::prev(newer));
    late_.emplace_hint(newer, since, std::move(item));
  }

  base::Queue<Step> steps_;
  std::map<base::TimeAndArrival, Item> late_;  // a monotonic deque of their own
};

}  // namespace infuse::aggregate
