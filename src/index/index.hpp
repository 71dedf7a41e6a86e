#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <span>

#include "base/hash_table.hpp"
#include "index/large_bucket.hpp"

namespace infuse::index {

/// The elements whose keys have one word. Most keys have a few, which lie in the table's own node.
class Group {
 public:
  /// Null while there are few.
  [[nodiscard]] Crowd* crowd() const { return crowd_.get(); }

  /// Mostly from the oldest.
  [[nodiscard]] std::span<const base::Element* const> few() const { return {few_.data(), count_}; }

 private:
  friend class Index;

  std::size_t count_ = 0;  // stays full once there is a crowd
  std::unique_ptr<Crowd> crowd_;
  std::array<const base::Element*, 6> few_{};
};

/// Elements by the word of a key.
class Index {
 public:
  void bind(const plan::IndexPlan& plan) {
    plan_ = &plan;
    key_offset_ = plan.key_offset;
  }

  [[nodiscard]] const std::uint64_t* words_of(const base::Element* element) const {
    return element->words(key_offset_);
  }

  void prefetch(const base::Element* element) const { groups_.prefetch(*words_of(element)); }

  [[gnu::always_inline]] void insert(const base::Element* element) {
    const std::uint64_t word = *words_of(element);
    if (word == expr::no_group) return;
    Group* const found = groups_.find(word);
    Group& group = found ? *found : groups_.insert(word);
    if (group.count_ == group.few_.size()) [[unlikely]]
      return insert_in_crowd(group, element);
    group.few_[group.count_++] = element;
  }

  [[gnu::always_inline]] void erase(const base::Element* element) {
    Group* const group = groups_.find(*words_of(element));
    if (!group) return;
    if (group->count_ == 1) return groups_.erase(*group);
    if (group->crowd_) [[unlikely]]
      return erase_from_crowd(*group, element);
    auto& few = group->few_;
    if (few[0] != element) std::swap(few[0], *std::ranges::find(few, element));  // seldom, as the oldest leaves first
    few = {few[1], few[2], few[3], few[4], few[5]};
    --group->count_;
  }

  /// Null if it has no elements.
  [[nodiscard]] const Group* find(std::uint64_t word) const { return groups_.find(word); }

  /// Until `visit` returns true.
  bool find_any(const std::function<bool(const Group&)>& visit) const { return groups_.find_any(visit); }

 private:
  [[gnu::noinline]] void insert_in_crowd(Group& group, const base::Element* element) {
    if (!group.crowd_) {
      group.crowd_ = std::make_unique<Crowd>(*plan_);
      for (const base::Element* earlier : group.few_) group.crowd_->insert(earlier);
    }
    group.crowd_->insert(element);
  }

  [[gnu::noinline]] void erase_from_crowd(Group& group, const base::Element* element) {
    group.crowd_->size() == 1 ? groups_.erase(group) : group.crowd_->erase(element);
  }

  std::uint32_t key_offset_ = 0;
  base::HashTable<Group> groups_;
  const plan::IndexPlan* plan_ = nullptr;
};

}  // namespace infuse::index
