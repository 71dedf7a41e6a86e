#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "base/steps.hpp"

namespace infuse::ops {

using base::no_slot;
using base::Slot;

/// Numbered, doubly linked lists of small integers, each of which is in at most one list. Everything is in two arrays,
/// so nothing is allocated per item, and an item is removed without a search. A list runs from its newest item.
template <typename Payload = std::monostate>
class Lists {
 public:
  explicit Lists(std::size_t lists = 0) : heads_(lists, no_slot) {}

  [[nodiscard]] std::size_t lists() const { return heads_.size(); }
  [[nodiscard]] Slot first(std::size_t list) const { return list < heads_.size() ? heads_[list] : no_slot; }
  [[nodiscard]] Slot next(Slot item) const { return items_[item].next; }
  [[nodiscard]] const Payload& payload(Slot item) const { return items_[item].payload; }
  [[nodiscard]] bool contains(Slot item) const { return item < items_.size() && items_[item].previous != no_slot; }

  void push(std::size_t list, Slot item, Payload payload = {}) {
    if (list >= heads_.size() || item >= items_.size()) make_room(list, item);
    const Slot second = std::exchange(heads_[list], item);
    items_[item] = {second, static_cast<Slot>(list) | is_head, payload};
    if (second != no_slot) items_[second].previous = item;
  }

  /// False if it is in no list.
  bool erase(Slot item) {
    if (!contains(item)) return false;
    const Slot after = items_[item].next, before = std::exchange(items_[item].previous, no_slot);
    ((before & is_head) != 0 ? heads_[before & ~is_head] : items_[before].next) = after;
    if (after != no_slot) items_[after].previous = before;
    return true;
  }

 private:
  static constexpr Slot is_head = Slot{1} << 31;  // in `previous`, beside the number of the list

  struct Item {
    Slot next = no_slot;
    Slot previous = no_slot;
    [[no_unique_address]] Payload payload;
  };

  [[gnu::noinline]] void make_room(std::size_t list, Slot item) {
    heads_.resize(std::max(heads_.size(), list + 1), no_slot);
    items_.resize(std::max<std::size_t>(items_.size(), item + 1));
  }

  std::vector<Slot> heads_;
  std::vector<Item> items_;
};

}  // namespace infuse::ops
