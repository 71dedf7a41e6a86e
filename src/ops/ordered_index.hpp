#pragma once

#include <set>
#include <utility>
#include <vector>

#include "base/values.hpp"
#include "ops/hash_index.hpp"

namespace infuse::ops {

/// An interval of values. An end whose value is missing is open.
struct Range {
  struct End {
    Value value;
    bool strict = false;
  };

  End lower;
  End upper;

  [[nodiscard]] bool is_below(Value value) const {
    const std::partial_ordering order = base::compare(value, lower.value);
    return order < 0 || (order == 0 && lower.strict);
  }
  [[nodiscard]] bool is_above(Value value) const {
    const std::partial_ordering order = base::compare(value, upper.value);
    return order > 0 || (order == 0 && upper.strict);
  }
};

/// Slots by a group's hash, and within the group by a value. The first few of each group are only listed, since most
/// groups are small and a tree would cost more than it saves; the rest are in one search tree.
class OrderedIndex {
 public:
  /// The value's text must last until the slot is erased.
  void insert(Slot slot, std::uint64_t group, Value value) {
    std::size_t peers = 0;
    if (!listed_.find(group, [&peers](Slot, Value) { return ++peers == max_listed; })) {
      return listed_.insert(slot, group, value);
    }
    if (slot >= places_.size()) places_.resize(slot + 1);
    places_[slot] =
        sorted_.insert(sorted_.end(), {group, value, slot});  // the hint suits values that rise, as times do
  }

  void erase(Slot slot) {
    if (listed_.erase(slot) || slot >= places_.size() || !places_[slot]) return;
    sorted_.erase(*std::exchange(places_[slot], std::nullopt));
  }

  /// Calls `visit(slot)`, mostly from the greatest value down: of times, that is the one that will stay longest.
  template <typename Visit>
  bool find(std::uint64_t group, const Range& range, Visit&& visit) const {
    for (auto after = sorted_.lower_bound(Top{group, range}); after != sorted_.begin();) {
      const Entry& entry = *--after;
      if (entry.group != group || range.is_below(entry.value)) break;
      if (visit(entry.slot)) return true;
    }
    return listed_.find(
        group, [&](Slot slot, Value value) { return !range.is_below(value) && !range.is_above(value) && visit(slot); });
  }

 private:
  static constexpr std::size_t max_listed = 6;

  struct Entry {
    std::uint64_t group;
    Value value;
    Slot slot;
  };

  /// The place just past a range.
  struct Top {
    std::uint64_t group;
    const Range& range;
  };

  struct Order {
    using is_transparent = void;
    bool operator()(const Entry& a, const Entry& b) const {
      return a.group != b.group ? a.group < b.group : base::compare(a.value, b.value) < 0;
    }
    bool operator()(const Entry& a, const Top& b) const {
      return a.group != b.group ? a.group < b.group : !b.range.is_above(a.value);
    }
  };

  HashIndex<Value> listed_;
  std::multiset<Entry, Order> sorted_;
  std::vector<std::optional<std::multiset<Entry, Order>::const_iterator>> places_;  // by slot
};

}  // namespace infuse::ops
