// Link generation: Figures 9 to 11 of the paper, and the ⊗ of its A.1.4.
//
// A false node's links come only from its false children, and a false `exists` has none. Generation is entire for the
// nodes that evaluation marked stale, and reuses the rest.
#pragma once

#include <span>

#include "paper/concurrency.hpp"
#include "paper/members.hpp"
#include "paper/node.hpp"
#include "plan/shape.hpp"

namespace infuse::paper {

class LinkGenerator {
 public:
  /// `members` is by variable.
  LinkGenerator(std::vector<const Members*> members, const ConcurrentPoints& points)
      : members_(std::move(members)), points_(points) {}

  /// Brings the links of a false node up to date.
  void generate(const plan::Formula& formula, Node& node) const;

 private:
  void generate_universal(const plan::Formula& formula, Node& node) const;

  std::vector<const Members*> members_;
  const ConcurrentPoints& points_;
};

}  // namespace infuse::paper
