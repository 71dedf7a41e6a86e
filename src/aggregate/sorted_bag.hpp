// Items in order, with repeats, of which any can be had by its place. Everything takes O(log n).
//
// It is a B+ tree whose inner nodes count what is below each child. Every node but the root is between a quarter full
// and full, and its items are one array, so a search touches few cache lines. The benchmark `plumbing` compares it with
// Boost's ranked index.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

namespace infuse::aggregate {

template <typename Item, std::size_t MaxItems = 64>
class SortedBag {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }

  void insert(const Item& item) {
    root_.insert(item);
    ++size_;
    if (root_.items.size() <= MaxItems) return;
    Node old = std::exchange(root_, {});
    root_.adopt(0, std::move(old));
    root_.split(0);
  }

  /// Erases one item that equals this. There must be one.
  void erase(const Item& item) {
    root_.erase(item);
    --size_;
    if (root_.children.size() == 1) root_ = Node{std::move(root_.children.front())};
  }

  [[nodiscard]] const Item& least() const { return at(0); }
  [[nodiscard]] const Item& greatest() const { return root_.items.back(); }

  [[nodiscard]] const Item& at(std::size_t place) const {
    assert(place < size_);
    const Node* node = &root_;
    while (!node->children.empty()) {
      std::size_t child = 0;
      while (place >= node->counts[child]) place -= node->counts[child++];
      node = &node->children[child];
    }
    return node->items[place];
  }

 private:
  struct Node {
    std::vector<Item> items;  // of an inner node, the greatest below each child
    std::vector<std::size_t> counts;
    std::vector<Node> children;

    static auto at(auto& list, std::size_t place) { return list.begin() + static_cast<std::ptrdiff_t>(place); }

    static void move_tail(auto& from, std::size_t start, auto& to) {
      if (from.empty()) return;
      to.insert(to.end(), std::make_move_iterator(at(from, start)), std::make_move_iterator(from.end()));
      from.erase(at(from, start), from.end());
    }

    /// How many items are less. It takes no branch, as each comparison is a toss-up.
    [[nodiscard]] std::size_t place_of(const Item& item) const {
      if (items.empty()) return 0;
      std::size_t first = 0;
      for (std::size_t size = items.size(); size > 1; size -= size / 2)
        first += items[first + size / 2 - 1] < item ? size / 2 : 0;
      return first + (items[first] < item ? 1 : 0);
    }

    void insert(const Item& item) {
      if (children.empty()) {
        items.insert(at(items, place_of(item)), item);
        return;
      }
      const std::size_t child = std::min(place_of(item), items.size() - 1);
      children[child].insert(item);
      ++counts[child];
      if (items[child] < item) items[child] = item;
      if (children[child].items.size() > MaxItems) split(child);
    }

    void erase(const Item& item) {
      const std::size_t place = place_of(item);
      assert(place < items.size());
      if (children.empty()) {
        items.erase(at(items, place));
        return;
      }
      children[place].erase(item);
      --counts[place];
      if (children[place].items.size() < MaxItems / 4) return merge(place == 0 ? 0 : place - 1);
      if (!(item < items[place])) items[place] = children[place].items.back();
    }

    [[nodiscard]] std::size_t count() const {
      return children.empty() ? items.size() : std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    }

    void adopt(std::size_t place, Node child) {
      items.insert(at(items, place), child.items.back());
      counts.insert(at(counts, place), child.count());
      children.insert(at(children, place), std::move(child));
    }

    void give_tail(std::size_t start, Node& to) {
      move_tail(items, start, to.items);
      move_tail(counts, start, to.counts);
      move_tail(children, start, to.children);
    }

    void review(std::size_t child) {
      items[child] = children[child].items.back();
      counts[child] = children[child].count();
    }

    void split(std::size_t child) {
      Node upper;
      children[child].give_tail(children[child].items.size() / 2, upper);
      review(child);
      adopt(child + 1, std::move(upper));
    }

    /// Merges a child with the one after it.
    void merge(std::size_t child) {
      children[child + 1].give_tail(0, children[child]);
      items.erase(at(items, child + 1));
      counts.erase(at(counts, child + 1));
      children.erase(at(children, child + 1));
      review(child);
      if (children[child].items.size() > MaxItems) split(child);
    }
  };

  Node root_;
  std::size_t size_ = 0;
};

}  // namespace infuse::aggregate
