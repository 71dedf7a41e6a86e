#pragma once

#include <span>
#include <vector>

namespace infuse::window {

/// Two arrays that are written in turn, so that one can be read meanwhile.
template <typename Item>
class DoubleBuffer {
 public:
  /// Whether it is `wanted` is often a toss-up, so the item is written in any case. `on_opening` is called for the
  /// first since the last seal; the buffer has no room then, so one test finds both that and a full array.
  template <typename OnOpening = void (*)()>
  [[gnu::always_inline]] void append(
      Item item, bool wanted = true, OnOpening on_opening = +[] {}) {
    if (next_ == end_) [[unlikely]]
      make_room(on_opening);
    *next_ = item;
    next_ += wanted ? 1 : 0;
  }

  /// What has been written, which stays as it is until the next time.
  std::span<const Item> seal() {
    const std::span<const Item> written{open_.data(), next_ ? next_ : open_.data()};
    open_.swap(sealed_);
    next_ = end_ = nullptr;
    return written;
  }

  /// For a reader that keeps up: what has been written, which the next item overwrites.
  std::span<const Item> rewind() {
    return next_ ? std::span<const Item>{open_.data(), std::exchange(next_, open_.data())} : std::span<const Item>{};
  }

 private:
  [[gnu::noinline]] void make_room(auto on_opening) {
    const std::size_t used = next_ ? open_.size() : 0;
    if (!next_) on_opening();
    if (used == open_.size()) open_.resize(2 * used + 4);
    next_ = open_.data() + used;
    end_ = open_.data() + open_.size();
  }

  Item* next_ = nullptr;
  Item* end_ = nullptr;
  std::vector<Item> open_;
  std::vector<Item> sealed_;
};

}  // namespace infuse::window
