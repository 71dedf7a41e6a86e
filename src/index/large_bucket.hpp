// The elements of a key that many share.
//
// They are kept in order of arrival, which costs next to nothing, and a search scans them from the newest. Only when
// searches have scanned far are they put in an R-tree, oldest first and a few at a time. So a tree is paid for by the
// scans that it ends, and none is built for a rule that does not need it.
#pragma once

#include <memory>
#include <vector>

#include "index/r_tree.hpp"

namespace infuse::index {

/// What lets a search use an R-tree.
struct Narrowing {
  const expr::BoxFilter& test;
  const expr::Scope& scope;
  std::uint32_t tree;
  std::size_t worth_a_tree;  ///< A scan that is longer than this.
};

class LargeBucket {
 public:
  explicit LargeBucket(const plan::IndexPlan& plan) : plan_(plan) {}

  [[nodiscard]] std::size_t size() const { return entries_.size() - first_ - gaps_; }

  void insert(const base::Element* element) {
    if (!entries_.empty() && element->arrival <= greatest_arrival_) return insert_among_older(element);
    entries_.push_back({greatest_arrival_ = element->arrival, element});
  }

  void erase(const base::Element* element);

  /// From the newest, until `visit` returns true.
  bool scan(const auto& visit) const {
    for (std::size_t i = entries_.size(); i-- > first_;) {
      if (entries_[i].element && visit(entries_[i].element)) return true;
    }
    return false;
  }

  /// The same, but it may pass over those that fail the test.
  bool find(const Narrowing& narrowing, const Visitor& visit);

 private:
  struct Entry {
    std::uint64_t arrival;
    const base::Element* element;  // It is null for a gap.
  };

  struct Tree {
    explicit Tree(std::span<const plan::Axis> axes) : boxes(axes) {}

    RTree boxes;
    std::uint64_t through = 0;  // It has the elements that arrived up to this.
    std::size_t taken = 0;
    bool in_use = false;
  };

  [[nodiscard]] std::size_t place_of(std::uint64_t arrival) const;
  void insert_among_older(const base::Element* element);
  void extend(Tree& tree, std::size_t count, const Narrowing& narrowing);

  const plan::IndexPlan& plan_;
  std::vector<Entry> entries_;
  std::size_t first_ = 0;
  std::size_t gaps_ = 0;
  std::uint64_t greatest_arrival_ = 0;
  std::vector<std::unique_ptr<Tree>> trees_;
};

}  // namespace infuse::index
