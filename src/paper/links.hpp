// Link generation: Figures 9 to 11 of the paper, and the ⊗ of its A.1.4.
//
// A false node's links come only from its false children, and a false `exists` has none. Generation is entire for the
// nodes that evaluation marked stale, and reuses the rest.
#pragma once

#include <span>

#include "ops/operator.hpp"
#include "paper/concurrency.hpp"
#include "paper/members.hpp"
#include "paper/node.hpp"
#include "plan/shape.hpp"

namespace infuse::paper {

class LinkGenerator {
 public:
  /// `members` is by variable. `too_many` is thrown where a node would have more than `max_links`.
  LinkGenerator(std::vector<const Members*> members, const ConcurrentPoints& points, std::size_t max_links,
                ops::TooManyRaised too_many)
      : members_(std::move(members)), points_(points), max_links_(max_links), flood_(too_many) {}

  /// Brings the links of a false node up to date.
  void generate(const plan::Formula& formula, Node& node) const;

 private:
  void generate_universal(const plan::Formula& formula, Node& node) const;
  void append_product(std::span<const ops::Link> left, std::span<const ops::Link> right,
                      std::vector<ops::Link>& links) const;

  std::vector<const Members*> members_;
  const ConcurrentPoints& points_;
  std::size_t max_links_;
  ops::TooManyRaised flood_;
};

}  // namespace infuse::paper
