#pragma once

#include <cassert>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

namespace infuse::base {

/// For the many short queues that keys have, where each std::deque would take half a kilobyte.
template <typename Item>
class Queue {
 public:
  [[nodiscard]] bool empty() const { return first_ == items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size() - first_; }
  [[nodiscard]] const Item& front() const { return items_[first_]; }
  [[nodiscard]] const Item& back() const { return items_.back(); }

  [[nodiscard]] std::span<const Item> items() const { return std::span{items_}.subspan(first_); }

  void push_back(Item item) {
    if (items_.size() == items_.capacity() && first_ >= size()) {
      items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(first_));
      first_ = 0;
    }
    items_.push_back(std::move(item));
  }

  void pop_front() {
    assert(!empty());
    ++first_;
  }

  void pop_back() {
    assert(!empty());
    items_.pop_back();
  }

  void erase(const Item& item) { items_.erase(items_.begin() + (&item - items_.data())); }

 private:
  std::vector<Item> items_;
  std::size_t first_ = 0;
};

}  // namespace infuse::base
