#pragma once

#include <algorithm>
#include <set>
#include <tuple>

#include "base/element.hpp"
#include "base/hash_table.hpp"
#include "base/values.hpp"
#include "language/program.hpp"

namespace infuse::store {

/// The members of a `keep last N per KEY` context, by key. Missing is a key like any other.
class Newest {
 public:
  explicit Newest(const language::Window& window) : count_(*window.last), per_(window.per) {}

  /// The oldest member with this element's key, if there is no room beside it.
  [[nodiscard]] base::Element* oldest_if_full(const base::Element& element) const {
    const Peers* peers = find(element);
    return peers && peers->members.size() == count_ ? *peers->members.begin() : nullptr;
  }

  void insert(base::Element* element) {
    Peers* const found = find(*element);
    Members& members = (found ? *found : by_key_.insert(hash(*element))).members;
    members.insert(members.end(), element);
  }

  /// In place of the oldest of its key.
  void replace(base::Element* element) {
    Members& members = find(*element)->members;
    Members::node_type node = members.extract(members.begin());
    node.value() = element;
    members.insert(members.end(), std::move(node));
  }

  void erase(base::Element* element) {
    Peers& peers = *find(*element);
    if (peers.members.size() == 1) return by_key_.erase(peers);
    peers.members.erase(element);
  }

 private:
  struct Older {
    bool operator()(const base::Element* a, const base::Element* b) const {
      return std::tie(a->time, a->arrival) < std::tie(b->time, b->arrival);
    }
  };

  using Members = std::set<base::Element*, Older>;

  struct Peers {
    Members members;
  };

  [[nodiscard]] std::uint64_t hash(const base::Element& element) const {
    std::uint64_t hash = 0;
    for (const std::uint32_t field : per_) hash = base::hash(hash, element.values()[field]);
    return hash;
  }

  [[nodiscard]] Peers* find(const base::Element& element) const {
    return by_key_.find(hash(element), [&](const Peers& peers) {
      return std::ranges::all_of(per_, [&](std::uint32_t field) {
        const Value own = element.values()[field], other = (*peers.members.begin())->values()[field];
        return own.missing() ? other.missing() : base::equal(own, other);
      });
    });
  }

  std::size_t count_;
  std::vector<std::uint32_t> per_;
  base::HashTable<Peers> by_key_;
};

}  // namespace infuse::store
