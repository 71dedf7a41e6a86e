#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "base/hash_table.hpp"
#include "store/crowd.hpp"

namespace infuse::store {

/// Elements by the word of a key. A visitor returns true to stop a search, which returns whether it was stopped. It may
/// search the index itself, but not change it.
class Index {
 public:
  void bind(const plan::IndexPlan& plan) {
    plan_ = &plan;
    key_offset_ = plan.key_offset;
  }

  [[nodiscard]] const std::uint64_t* words_of(const base::Element* element) const {
    return element->words(key_offset_);
  }

  void insert(const base::Element* element) {
    const std::uint64_t word = *words_of(element);
    if (word == expr::no_group) return;
    Group* const found = groups_.find(word);
    Group& group = found ? *found : groups_.insert(word);
    if (group.count >= group.few.size()) [[unlikely]]
      return insert_in_crowd(group, element);
    group.few[group.count++] = element;
  }

  void erase(const base::Element* element) {
    Group* const group = groups_.find(*words_of(element));
    if (!group) return;
    if (group->crowd) {
      if (group->crowd->size() == 1) return groups_.erase(*group);
      return group->crowd->erase(element);
    }
    if (--group->count == 0) return groups_.erase(*group);
    auto& few = group->few;
    if (few[0] != element) std::swap(few[0], *std::ranges::find(few, element));  // seldom, as the oldest leaves first
    few = {few[1], few[2], few[3], few[4]};
  }

  /// The newest mostly come first. `narrowing()` gives a `std::optional<Narrowing>`, and is only asked for a crowd.
  bool find(std::uint64_t word, const auto& narrowing, const auto& visit) const {
    const Group* const group = groups_.find(word);
    if (!group) return false;
    if (!group->crowd) return scan_few(*group, visit);
    const std::optional<Narrowing> narrow = narrowing();
    if (!narrow || group->crowd->size() <= narrow->worth_a_tree) return group->crowd->scan(visit);
    return group->crowd->find(*narrow, std::cref(visit));
  }

  bool find_all(const Visitor& visit) const {
    return groups_.find_any(
        [&](const Group& group) { return group.crowd ? group.crowd->scan(visit) : scan_few(group, visit); });
  }

 private:
  /// Most keys have a few elements, which lie in the table's own node.
  struct Group {
    std::size_t count = 0;  // stays full once there is a crowd
    std::array<const base::Element*, 5> few{};
    std::unique_ptr<Crowd> crowd;
  };

  static bool scan_few(const Group& group, const auto& visit) {
    for (std::size_t i = group.count; i-- > 0;) {
      if (visit(group.few[i])) return true;
    }
    return false;
  }

  [[gnu::noinline]] void insert_in_crowd(Group& group, const base::Element* element) {
    if (!group.crowd) {
      group.crowd = std::make_unique<Crowd>(*plan_);
      for (const base::Element* earlier : group.few) group.crowd->insert(earlier);
    }
    group.crowd->insert(element);
  }

  std::uint32_t key_offset_ = 0;
  base::HashTable<Group> groups_;
  const plan::IndexPlan* plan_ = nullptr;
};

}  // namespace infuse::store
