#pragma once

#include <cassert>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace infuse::base {

/// A queue of small items, which never moves them until it has to grow.
template <typename Item>
class Ring {
 public:
  [[nodiscard]] std::uint32_t size() const { return end_ - first_; }
  [[nodiscard]] bool empty() const { return first_ == end_; }
  [[nodiscard]] const Item& front() const { return (*this)[0]; }

  /// The front is at 0.
  [[nodiscard]] const Item& operator[](std::uint32_t place) const { return items_[(first_ + place) & (room_ - 1)]; }

  void for_each(const auto& visit) const {
    for (std::uint32_t place = 0; place < size(); ++place) visit((*this)[place]);
  }

  void push_back(Item item) {
    if (size() == room_) [[unlikely]]
      grow();
    items_[end_++ & (room_ - 1)] = item;
  }

  void pop_front() {
    assert(size() > 0);
    ++first_;

    // Each key has a ring, which makes too many for the processor to see what each will need next.
    __builtin_prefetch(&(*this)[64 / sizeof(Item)]);
  }

 private:
  [[gnu::noinline]] void grow() {
    if (room_ > UINT32_MAX / 2) throw std::length_error("a window has too many values");
    std::vector<Item> items(room_ == 0 ? 1 : 2 * room_);
    for (std::uint32_t place = 0; place < size(); ++place) items[place] = (*this)[place];
    items_ = std::move(items);
    end_ = size();
    first_ = 0;
    room_ = static_cast<std::uint32_t>(items_.size());
  }

  std::vector<Item> items_;
  std::uint32_t room_ = 0;   // It is a power of two, once there are items.
  std::uint32_t first_ = 0;  // These two only ever count up, and may wrap.
  std::uint32_t end_ = 0;
};

}  // namespace infuse::base
