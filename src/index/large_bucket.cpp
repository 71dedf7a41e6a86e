#include "index/large_bucket.hpp"

#include <algorithm>

namespace infuse::index {

using base::Element;

std::size_t LargeBucket::place_of(std::uint64_t arrival) const {
  const std::span<const Entry> live = std::span{entries_}.subspan(first_);
  return first_ + static_cast<std::size_t>(std::ranges::lower_bound(live, arrival, {}, &Entry::arrival) - live.begin());
}

void LargeBucket::insert_among_older(const Element* element) {
  const std::size_t place = place_of(element->arrival);
  const Entry entry{element->arrival, element};
  if (place < entries_.size() && !entries_[place].element) {
    entries_[place] = entry;
    --gaps_;
  } else {
    entries_.insert(entries_.begin() + static_cast<std::ptrdiff_t>(place), entry);
  }
  for (const std::unique_ptr<Tree>& tree : trees_) {
    if (tree && element->arrival <= tree->through) tree->boxes.insert(element);
  }
}

void LargeBucket::erase(const Element* element) {
  Entry& entry = entries_[entries_[first_].element == element ? first_ : place_of(element->arrival)];
  for (const std::unique_ptr<Tree>& tree : trees_) {
    if (tree && entry.arrival <= tree->through) tree->boxes.erase(element);
  }
  entry.element = nullptr;
  ++gaps_;
  for (; first_ < entries_.size() && !entries_[first_].element; ++first_) --gaps_;
  for (; first_ < entries_.size() && !entries_.back().element; entries_.pop_back()) --gaps_;
  if (first_ + gaps_ <= size()) return;
  std::erase_if(entries_, [](const Entry& other) { return !other.element; });
  first_ = gaps_ = 0;
}

bool LargeBucket::find(const Narrowing& narrowing, const Visitor& visit) {
  Tree* tree = narrowing.tree < trees_.size() ? trees_[narrowing.tree].get() : nullptr;
  const bool nested = tree && std::exchange(tree->in_use, true);
  const std::uint64_t through = tree ? tree->through : 0;
  std::size_t scanned = 0;
  bool stopped = false;
  for (std::size_t i = entries_.size(); !stopped && i-- > first_ && entries_[i].arrival > through; ++scanned) {
    stopped = entries_[i].element && visit(entries_[i].element);
  }
  stopped = stopped || (tree && tree->boxes.find(narrowing.test, narrowing.scope, visit));
  if (nested) return stopped;
  if (tree) tree->in_use = false;

  // Once there is a tree, it takes new elements before they slow many searches.
  if (scanned <= (tree ? narrowing.worth_a_tree / 16 : narrowing.worth_a_tree)) return stopped;
  trees_.resize(plan_.trees.size());
  if (!trees_[narrowing.tree]) trees_[narrowing.tree] = std::make_unique<Tree>(plan_.trees[narrowing.tree]);
  constexpr std::size_t least = 16, most = 1024, scans_per_insertion = 8;
  extend(*trees_[narrowing.tree], std::clamp(scanned / scans_per_insertion, least, most), narrowing);
  return stopped;
}

void LargeBucket::extend(Tree& tree, std::size_t count, const Narrowing& narrowing) {
  const std::size_t begin = place_of(tree.through + 1), end = std::min(begin + count, entries_.size());
  for (std::size_t i = begin; i < end; ++i) {
    if (entries_[i].element) tree.boxes.insert(entries_[i].element);
    tree.through = entries_[i].arrival;
    // Often while the tree is young, and then seldom.
    constexpr std::size_t young = 64, seldom = 128;
    ++tree.taken;
    if (tree.taken % (tree.taken < young ? young / 8 : seldom) == 0) tree.boxes.learn(narrowing.test, narrowing.scope);
  }
}

}  // namespace infuse::index
