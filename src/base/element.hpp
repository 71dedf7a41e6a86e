#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <infuse/rules.hpp>

#include "base/prefetch.hpp"

namespace infuse::base {

/// A record in one block of memory: this header, its values, then their text. No text is interned, so memory follows
/// the live records. Its values never change, so engines on any thread read them freely.
class Element {
 public:
  [[nodiscard]] const Value* values() const { return reinterpret_cast<const Value*>(this + 1); }
  [[nodiscard]] Value* values() { return reinterpret_cast<Value*>(this + 1); }

  /// For each Record that shows it to the application. The last owner frees it.
  void share() const { owners_.fetch_add(1, std::memory_order_relaxed); }
  void release() const;

  const RecordInfo* record = nullptr;
  Value id;
  std::uint64_t tag = 0;
  std::uint64_t arrival = 0;  ///< Unique in its checker, and rising.
  Time time;
  std::uint32_t holds = 0;  ///< The contexts that it is in or is waiting to enter. Only the pool reads this.
  bool managed = false;

 private:
  friend class ElementStore;
  std::uint8_t lines_ = 0;  // its size in cache lines, up to where that stops mattering
  mutable std::atomic<std::uint32_t> owners_ = 1;
};

/// Makes elements, and keeps a bounded stock of used blocks, since a window frees one for each that it takes.
class ElementStore {
 public:
  ElementStore() = default;
  ElementStore(const ElementStore&) = delete;
  ElementStore& operator=(const ElementStore&) = delete;
  ~ElementStore();

  /// Copies the values and the label, with their text.
  Element* make(const RecordInfo& record, std::span<const Value> values, const Label& label);

  /// Gives up the store's ownership.
  void recycle(Element* element);

 private:
  static constexpr std::size_t max_spare_lines = (std::size_t{4} << 20) / cache_line;

  std::array<std::vector<void*>, 16> spare_;  // by size in lines
  std::size_t spare_lines_ = 0;
};

struct Recycler {
  ElementStore* store;
  void operator()(Element* element) const { store->recycle(element); }
};
using OwnedElement = std::unique_ptr<Element, Recycler>;

}  // namespace infuse::base
