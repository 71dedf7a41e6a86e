// A hash table that never stalls its caller, and whose items never move.
//
// It grows a few buckets with each insertion, where the standard ones rehash a million items in one. The caller gives
// the hash, which is mostly computed once for a record and used in several tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

namespace infuse::base {

template <typename Item>
class HashTable {
 public:
  HashTable() = default;
  HashTable(const HashTable&) = delete;
  HashTable& operator=(const HashTable&) = delete;

  ~HashTable() {
    find_any([](Item& item) {
      delete static_cast<Node*>(&item);
      return false;
    });
    while (spare_) ::operator delete(take_spare());
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Null if no item with this hash `matches`.
  [[nodiscard]] Item* find(std::uint64_t hash, const auto& matches) const {
    Node* node = bucket(hash);
    while (node && !(node->hash == hash && matches(static_cast<const Item&>(*node)))) node = node->next;
    return node;
  }

  [[nodiscard]] Item* find(std::uint64_t hash) const {
    return find(hash, [](const Item&) { return true; });
  }

  void prefetch(std::uint64_t hash) const { __builtin_prefetch(&bucket(hash)); }

  /// Adds a default item, whatever is there.
  Item& insert(std::uint64_t hash) {
    if (size_ >= room_) grow();
    void* memory = spare_ ? take_spare() : ::operator new(sizeof(Node));
    Node* const node = new (memory) Node;
    node->hash = hash;
    node->next = std::exchange(bucket(hash), node);
    ++size_;
    return *node;
  }

  void erase(Item& item) {
    Node* const node = static_cast<Node*>(&item);
    Node** link = &bucket(node->hash);
    while (*link != node) link = &(*link)->next;
    *link = node->next;
    --size_;
    if (spares_ == max_spares) return delete node;
    node->~Node();
    spare_ = new (node) Spare{spare_};
    ++spares_;
  }

  /// Calls `visit(item)` in no particular order until it returns true, and returns whether it did.
  bool find_any(const auto& visit) const {
    const auto walk = [&](Node* node) {
      while (node) {
        // The visit may delete the node.
        Node* const next = node->next;
        if (visit(static_cast<Item&>(*node))) return true;
        node = next;
      }
      return false;
    };
    for (std::size_t i = 0; i <= mask_; ++i) {
      if (i < moved_ ? walk(doubled_[i]) || walk(doubled_[i + mask_ + 1]) : walk(buckets_[i])) return true;
    }
    return false;
  }

  /// Visits every item, in no order.
  void for_each(const auto& visit) const {
    find_any([&visit](Item& item) {
      visit(item);
      return false;
    });
  }

 private:
  void* take_spare() {
    auto* const taken = spare_;
    spare_ = taken->next;
    --spares_;
    return taken;
  }

  struct Node;

  struct Header {
    Node* next;
    std::uint64_t hash;
  };

  struct Node : Header, Item {};

  struct Spare {
    Spare* next;
  };

  static constexpr std::size_t max_spares = 64;
  static constexpr std::size_t moves_per_insertion = 16;

  /// While it fits a cache the table is sparse, since an empty bucket ends a search with no mispredicted branch.
  static std::size_t room_in(std::size_t buckets) { return buckets <= 1 << 16 ? buckets / 4 : buckets / 2; }

  [[nodiscard]] Node*& bucket(std::uint64_t hash) const {
    if ((hash & mask_) < moved_) [[unlikely]]
      return doubled_[hash & (2 * mask_ + 1)];
    return buckets_[hash & mask_];
  }

  [[gnu::noinline]] void grow() {
    const std::size_t count = mask_ + 1;
    if (!doubled_) doubled_ = std::make_unique_for_overwrite<Node*[]>(2 * count);
    for (const std::size_t end = std::min(moved_ + moves_per_insertion, count); moved_ < end; ++moved_) {
      doubled_[moved_] = doubled_[moved_ + count] = nullptr;
      for (Node* node = buckets_[moved_]; node;) {
        Node* const moving = std::exchange(node, node->next);
        moving->next = std::exchange(doubled_[moving->hash & (2 * count - 1)], moving);
      }
    }
    if (moved_ < count) return;
    owned_ = std::move(doubled_);
    buckets_ = owned_.get();
    mask_ = 2 * count - 1;
    moved_ = 0;
    room_ = room_in(2 * count);
  }

  Node** buckets_ = &first_bucket_;
  std::size_t mask_ = 0;
  std::size_t moved_ = 0;  // The buckets below this have been split into `doubled_`.
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  Spare* spare_ = nullptr;
  std::size_t spares_ = 0;
  std::unique_ptr<Node*[]> owned_;
  std::unique_ptr<Node*[]> doubled_;
  Node* first_bucket_ = nullptr;
};

}  // namespace infuse::base
