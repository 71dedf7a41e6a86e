#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

namespace infuse::cli {

/// A bounded queue between two threads. Items are swapped in and out, so their memory goes round and is used again.
template <typename Item>
class Conveyor {
 public:
  Conveyor(std::size_t capacity, const Item& blank) : ring_(capacity, blank) {}

  /// Waits for room. Once it is closed, the item is dropped.
  void put(Item& item) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return closed_ || size_ < ring_.size(); });
    if (closed_) return;
    std::swap(item, ring_[(first_ + size_++) % ring_.size()]);
    changed_.notify_one();
  }

  /// Waits for an item. False once it is closed and empty.
  bool take(Item& item) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return closed_ || size_ > 0; });
    if (size_ == 0) return false;
    std::swap(item, ring_[std::exchange(first_, (first_ + 1) % ring_.size())]);
    --size_;
    changed_.notify_one();
    return true;
  }

  void close() {
    const std::scoped_lock lock{mutex_};
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Item> ring_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  bool closed_ = false;
};

}  // namespace infuse::cli
