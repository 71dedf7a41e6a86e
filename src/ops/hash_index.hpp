#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ops/lists.hpp"

namespace infuse::ops {

/// Slots by a 64-bit hash, in directly addressed buckets. It stores no keys, so its caller tests what it finds.
///
/// In all the indexes, `visit` returns true to stop the search, and `find` returns whether it was stopped.
template <typename Payload = std::monostate>
class HashIndex {
 public:
  void insert(Slot slot, std::uint64_t hash, const Payload& payload = {}) {
    if (++size_ * buckets_per_slot > buckets_.lists()) grow();
    buckets_.push(bucket(hash), slot, {hash, payload});
  }

  bool erase(Slot slot) { return buckets_.erase(slot) && (--size_, true); }

  /// Calls `visit(slot, payload)`, newest first.
  template <typename Visit>
  bool find(std::uint64_t hash, Visit&& visit) const {
    for (Slot slot = buckets_.first(bucket(hash)); slot != no_slot; slot = buckets_.next(slot)) {
      const Entry& entry = buckets_.payload(slot);
      if (entry.hash == hash && visit(slot, entry.payload)) return true;
    }
    return false;
  }

  /// The same for the other slots with this one's hash.
  template <typename Visit>
  bool find_beside(Slot slot, Visit&& visit) const {
    return buckets_.contains(slot) && find(buckets_.payload(slot).hash, [&](Slot other, const Payload& payload) {
             return other != slot && visit(other, payload);
           });
  }

  template <typename Visit>
  bool find_all(Visit&& visit) const {
    for (std::size_t list = 0; list < buckets_.lists(); ++list) {
      for (Slot slot = buckets_.first(list); slot != no_slot; slot = buckets_.next(slot)) {
        if (visit(slot)) return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool empty() const { return size_ == 0; }

 private:
  /// Sparse, because most probes find nothing, and an empty bucket says so without a mispredicted branch.
  static constexpr std::size_t buckets_per_slot = 8;

  struct Entry {
    std::uint64_t hash = 0;
    [[no_unique_address]] Payload payload;
  };

  [[nodiscard]] std::size_t bucket(std::uint64_t hash) const { return hash & (buckets_.lists() - 1); }

  [[gnu::noinline]] void grow() {
    std::vector<Slot> slots;
    find_all([&slots](Slot slot) {
      slots.push_back(slot);
      return false;
    });
    const Lists<Entry> old = std::exchange(buckets_, Lists<Entry>{2 * buckets_.lists()});
    for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
      buckets_.push(bucket(old.payload(*slot).hash), *slot, old.payload(*slot));
    }
  }

  Lists<Entry> buckets_{64};
  std::size_t size_ = 0;
};

}  // namespace infuse::ops
