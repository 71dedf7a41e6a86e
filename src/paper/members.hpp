// Task decomposition: section 3.3, step 4, of the paper.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/hash_table.hpp"
#include "base/values.hpp"
#include "window/delta.hpp"

namespace infuse::paper {

/// A context's elements as of the last check, and what the task being checked did to them. Every node of a quantifier
/// over it keeps its branches in this same order, and edits them by the same positions.
class Members {
 public:
  explicit Members(std::uint32_t context) : context_(context) {}

  /// Applies a task's changes to this context, netted into the paper's three sets: ASet, truly added; DSet, truly
  /// deleted; and USet, deleted and then added back under the same id.
  void decompose(std::span<const window::Delta> task);

  [[nodiscard]] std::uint32_t context() const { return context_; }
  [[nodiscard]] std::span<const base::Element* const> elements() const { return elements_; }
  [[nodiscard]] bool changed() const { return !fresh_.empty() || !d_set_.empty(); }

  /// In turn, each of these positions is filled from the end.
  [[nodiscard]] std::span<const std::uint32_t> d_set() const { return d_set_; }

  /// The positions, after that, of USet and then of ASet: the branches to evaluate entirely.
  [[nodiscard]] std::span<const std::uint32_t> fresh() const { return fresh_; }
  [[nodiscard]] bool is_fresh(std::size_t position) const { return is_fresh_[position] != 0; }

  /// Whether the task removed or replaced any element, or this one.
  [[nodiscard]] bool lost_any() const { return !gone_.empty(); }
  [[nodiscard]] bool lost(const base::Element* element) const { return std::ranges::binary_search(gone_, element); }

  /// Where the element is, if it is here.
  [[nodiscard]] std::optional<std::uint32_t> position(const base::Element* element) const;

 private:
  struct Place {
    std::uint32_t position = 0;
    bool pending = false;  // it has entered in the task being netted, and the position is in `added_`
  };

  [[nodiscard]] Place* place_of(const base::Element* element) const {
    return places_.find(base::hash_of_address(element));
  }
  std::uint32_t take_position(const base::Element* element);
  void net(std::span<const window::Delta> task);
  void pair_updates();
  void place(std::uint32_t position, const base::Element* element);

  std::uint32_t context_;
  std::vector<const base::Element*> elements_;
  std::vector<std::uint8_t> is_fresh_;  // beside elements_
  base::HashTable<Place> places_;

  std::vector<const base::Element*> added_;
  std::vector<const base::Element*> removed_;
  std::vector<std::pair<const base::Element*, const base::Element*>> updated_;  // the old and the new
  std::vector<std::uint32_t> d_set_;
  std::vector<std::uint32_t> fresh_;
  std::vector<const base::Element*> gone_;  // sorted
};

}  // namespace infuse::paper
