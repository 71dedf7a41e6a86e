#pragma once

#include <algorithm>
#include <vector>

#include "base/hash_table.hpp"
#include "base/queue.hpp"
#include "language/program.hpp"
#include "store/per_key.hpp"

namespace infuse::store {

/// The members of a `keep last N per KEY` context, by key. Whether evicted or expired, a key's oldest leaves first.
class Newest {
 public:
  /// Those of one key: a queue of the many that came in order, and a heap of the others.
  class Peers {
   public:
    [[nodiscard]] std::size_t size() const { return in_order_.size() + late_.size(); }
    [[nodiscard]] base::Element* oldest() const { return oldest_is_late() ? late_.front() : in_order_.front(); }

    void insert(base::Element* element) {
      if (in_order_.empty() || is_newer(element, in_order_.back())) return in_order_.push_back(element);
      late_.push_back(element);
      std::ranges::push_heap(late_, is_newer);
    }

    void erase_oldest() {
      if (!oldest_is_late()) return in_order_.pop_front();
      std::ranges::pop_heap(late_, is_newer);
      late_.pop_back();
    }

   private:
    static bool is_newer(const base::Element* a, const base::Element* b) { return a->seniority() > b->seniority(); }
    [[nodiscard]] bool oldest_is_late() const {
      return !late_.empty() && (in_order_.empty() || is_newer(in_order_.front(), late_.front()));
    }

    base::Queue<base::Element*> in_order_;
    std::vector<base::Element*> late_;
  };

  explicit Newest(const language::Window& window) : count_(*window.last), key_{window.per} {}

  /// Null if no member has this element's key.
  [[nodiscard]] Peers* peers_of(const base::Element& element) const {
    return by_key_.find(key_.hash(element),
                        [&](const Peers& peers) { return key_.is_shared_by(element, *peers.oldest()); });
  }

  /// The one that a new element would evict, or null.
  [[nodiscard]] base::Element* oldest_if_full(const Peers* peers) const {
    return peers && peers->size() == count_ ? peers->oldest() : nullptr;
  }

  void insert(base::Element* element, Peers* peers) {
    (peers ? *peers : by_key_.insert(key_.hash(*element))).insert(element);
  }

  void expire(const base::Element& oldest) {
    Peers& peers = *peers_of(oldest);
    peers.size() == 1 ? by_key_.erase(peers) : peers.erase_oldest();
  }

 private:
  std::size_t count_;
  PerKey key_;
  base::HashTable<Peers> by_key_;
};

}  // namespace infuse::store
