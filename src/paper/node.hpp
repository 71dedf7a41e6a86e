#pragma once

#include <vector>

#include "ops/link.hpp"

namespace infuse::paper {

/// A node of the runtime tree (Figure 15): a formula under one assignment of the variables above it.
struct Node {
  bool truth = true;
  bool links_stale = true;
  std::uint32_t deciding_branches = 0;

  /// A connective's parts, or a quantifier's branches in the order of its Members.
  std::vector<Node> children;

  /// An innermost quantifier has no children, and keeps only the elements that decide it.
  std::vector<const base::Element*> deciding;

  /// These are a false node's links, unless they are stale. A true node's links never reach a violation, so they are
  /// not generated.
  std::vector<ops::Link> links;
};

}  // namespace infuse::paper
