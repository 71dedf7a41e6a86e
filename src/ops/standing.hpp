#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/values.hpp"
#include "ops/hash_index.hpp"

namespace infuse::ops {

/// The violations that stand, each a row with a slot for every link variable. A row can be found whole, or through any
/// one of its slots, so an exit costs only what it clears.
class Standing {
 public:
  explicit Standing(std::size_t width) : by_column_(width) {}

  [[nodiscard]] bool empty() const { return by_slots_.empty(); }
  [[nodiscard]] std::span<const Slot> operator[](Slot row) const {
    return std::span{slots_}.subspan(row * width(), width());
  }

  /// These two give `no_slot` if there is none.
  [[nodiscard]] Slot row_with(std::size_t column, Slot slot) const { return by_column_[column].first(slot); }
  [[nodiscard]] Slot find(std::span<const Slot> slots) const {
    Slot found = no_slot;
    by_slots_.find(hash(slots), [&](Slot row, std::monostate) {
      if (std::ranges::equal((*this)[row], slots)) found = row;
      return found != no_slot;
    });
    return found;
  }

  void insert(std::span<const Slot> slots) {
    if (free_rows_.empty()) {
      free_rows_.push_back(rows_++);
      slots_.resize(rows_ * width());
    }
    const Slot row = free_rows_.back();
    free_rows_.pop_back();
    for (std::size_t column = 0; column < width(); ++column) {
      slots_[row * width() + column] = slots[column];
      by_column_[column].push(slots[column], row);
    }
    by_slots_.insert(row, hash(slots));
  }

  void erase(Slot row) {
    for (Lists<>& column : by_column_) column.erase(row);
    by_slots_.erase(row);
    free_rows_.push_back(row);
  }

  void for_each(const auto& visit) const {
    by_slots_.find_all([&](Slot row) {
      visit((*this)[row]);
      return false;
    });
  }

 private:
  [[nodiscard]] std::size_t width() const { return by_column_.size(); }

  static std::uint64_t hash(std::span<const Slot> slots) {
    std::uint64_t hash = 0;
    for (const Slot slot : slots) hash = base::mix(hash + 1, slot);
    return hash;
  }

  std::vector<Slot> slots_;
  std::vector<Lists<>> by_column_;
  HashIndex<> by_slots_;
  std::vector<Slot> free_rows_;
  Slot rows_ = 0;
};

}  // namespace infuse::ops
