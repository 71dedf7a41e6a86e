// Task decomposition: section 3.3, step 4, of the paper.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/steps.hpp"

namespace infuse::paper {

/// A context's elements as of the last check, and what the task being checked did to them. Every node of a quantifier
/// over it keeps its branches in this same order, and edits them by the same positions.
class Members {
 public:
  explicit Members(std::uint32_t context) : context_(context) {}

  /// Applies a task's changes to this context, netted into the paper's three sets: ASet, truly added; DSet, truly
  /// deleted; and USet, deleted and then added back under the same id.
  void decompose(std::span<const base::Change> task);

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

  /// Where the element of a change is, if it is here.
  [[nodiscard]] std::optional<std::uint32_t> position(const base::Change& change) const;

 private:
  void net(std::span<const base::Change> task);
  void pair_updates();
  void place(std::uint32_t position, const base::Change& addition);

  std::uint32_t context_;
  std::vector<const base::Element*> elements_;
  std::vector<base::Slot> slots_;         // beside elements_
  std::vector<std::uint8_t> is_fresh_;    // beside elements_
  std::vector<std::uint32_t> positions_;  // by slot

  std::vector<const base::Change*> added_;
  std::vector<const base::Change*> removed_;
  std::vector<std::pair<std::uint32_t, const base::Change*>> updated_;  // the old slot, and the addition
  std::vector<std::uint32_t> added_at_;                                 // by slot, into added_
  std::vector<std::uint32_t> d_set_;
  std::vector<std::uint32_t> fresh_;
  std::vector<const base::Element*> gone_;  // sorted
};

}  // namespace infuse::paper
