// Rules out many elements at once, from the least and greatest values among them.
//
// The terms of the sought variable are the axes of a box, and those of the bound variables are known numbers. Running a
// condition on intervals then says whether anything in the box can meet it. That one idea serves bands, ranges,
// overlaps, distances below or above any radius, and `!=`, alone or in any `and` and `or`.
#pragma once

#include <span>
#include <vector>

#include "expr/ranges.hpp"
#include "expr/term.hpp"

namespace infuse::expr {

/// A term over variable 0.
struct Axis {
  language::Expr term;
  bool ranked = false;  ///< A double cannot stand for its values, so their places in order do.

  auto operator<=>(const Axis&) const = default;
};

/// As much of the condition as a box can answer. It holds wherever the condition does.
language::Expr boxable(const language::Expr& condition, std::uint32_t variable);

/// Those of a condition that is `boxable`, sorted.
std::vector<Axis> axes_of(const language::Expr& condition, std::uint32_t variable);

class BoxFilter {
 public:
  static constexpr std::size_t max_axes = 6;

  struct Known {
    Term term;
    std::optional<std::size_t> ranked_on;  ///< An axis.
  };

  /// The condition is `boxable`.
  BoxFilter(const language::Expr& condition, std::uint32_t variable);

  [[nodiscard]] const std::vector<Known>& knowns() const { return knowns_; }

  /// A bit for each lane whose box may hold a match. `boxes` is by axis.
  [[nodiscard]] std::uint32_t may_hold(const Ranges* boxes, const Ranges* knowns) const {
    return may_hold(root_, {boxes, knowns});
  }

 private:
  /// A `field` is an axis, and a `constant` a known.
  struct Node {
    language::Op op;
    std::size_t input = 0;
    std::vector<Node> operands;
  };

  struct Inputs {
    const Ranges* boxes;
    const Ranges* knowns;
  };

  Node compile_formula(const language::Expr& formula, std::uint32_t variable, std::span<const Axis> axes);
  Node compile_term(const language::Expr& term, std::uint32_t variable, std::span<const Axis> axes);
  static std::uint32_t may_hold(const Node& formula, Inputs inputs);
  static const Ranges& enclosure(const Node& term, Inputs inputs, Ranges& room);

  std::vector<Known> knowns_;
  Node root_;
};

}  // namespace infuse::expr
