#pragma once

#include <algorithm>
#include <vector>

#include "base/hash_table.hpp"
#include "base/queue.hpp"
#include "language/program.hpp"
#include "window/per_key.hpp"

namespace infuse::window {

/// The members of a `keep last N per KEY` context, by key. Unless one is withdrawn, a key's oldest leaves first.
class Newest {
 public:
  /// The members of one key are a queue of the many that came in order, and a heap of the others.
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

    [[nodiscard]] bool contains(base::Element* element) const {
      return place_in_order(element) || std::ranges::count(late_, element) > 0;
    }

    void list(std::vector<std::uint64_t>& arrivals) const {
      for (const base::Element* member : in_order_.items()) arrivals.push_back(member->arrival);
      for (const base::Element* member : late_) arrivals.push_back(member->arrival);
    }

    void erase(base::Element* member) {
      if (base::Element* const* place = place_in_order(member)) return in_order_.erase(*place);
      std::erase(late_, member);
      std::ranges::make_heap(late_, is_newer);
    }

   private:
    [[nodiscard]] base::Element* const* place_in_order(const base::Element* element) const {
      const auto place = std::ranges::equal_range(in_order_.items(), element->time_and_arrival(), {},
                                                  &base::Element::time_and_arrival);
      return place.empty() ? nullptr : place.data();
    }

    static bool is_newer(const base::Element* a, const base::Element* b) {
      return a->time_and_arrival() > b->time_and_arrival();
    }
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
    if (peers.size() == 1) {
      by_key_.erase(peers);
    } else {
      peers.erase_oldest();
    }
  }

  [[nodiscard]] bool contains(base::Element* element) const {
    const Peers* const peers = peers_of(*element);
    return peers && peers->contains(element);
  }

  [[nodiscard]] std::vector<std::uint64_t> members() const {
    std::vector<std::uint64_t> arrivals;
    by_key_.for_each([&arrivals](const Peers& peers) { peers.list(arrivals); });
    return arrivals;
  }

  void erase(base::Element* member) {
    Peers& peers = *peers_of(*member);
    if (peers.size() == 1) {
      by_key_.erase(peers);
    } else {
      peers.erase(member);
    }
  }

 private:
  std::size_t count_;
  PerKey key_;
  base::HashTable<Peers> by_key_;
};

}  // namespace infuse::window
