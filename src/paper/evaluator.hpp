// Truth value evaluation: Figures 6 to 8 and 12 to 14 of the paper, with their duals in its appendix.
//
// `forall` and `exists` differ only in the truth value that decides them, and so do `and` and `or`; each rule is
// written once. Entire evaluation builds a subtree anew. Partial evaluation reuses all that the task did not affect.
#pragma once

#include <span>
#include <vector>

#include "base/cancellation.hpp"
#include "paper/concurrency.hpp"
#include "paper/members.hpp"
#include "paper/node.hpp"
#include "plan/shape.hpp"

namespace infuse::paper {

/// What one thread carries down the tree.
struct Scope : expr::Scope {
  base::CancellationPoll cancellation;
};

enum class Mode : std::uint8_t { entire, partial };

class Evaluator {
 public:
  /// `members` is by variable.
  Evaluator(const plan::Shape& shape, std::vector<const Members*> members, const ConcurrentPoints& points)
      : shape_(shape), members_(std::move(members)), points_(points), costs_(shape.formulas) {}

  /// Brings the tree up to date with the decomposed task, and returns how many tests that was estimated to take.
  double evaluate_task(Node& root, Mode mode, Scope& scope);

 private:
  struct Cost {
    double entire = 1;
    double partial = 0;
  };

  /// The paper's Affected function (A.1.1).
  [[nodiscard]] bool affected(const plan::Formula& formula) const { return (formula.quantifiers & changed_) != 0; }

  Cost estimate(const plan::Formula& formula);

  /// Returns whether the node's parent must generate its links again.
  bool evaluate(const plan::Formula& formula, Node& node, Mode mode, Scope& scope) const;
  void evaluate_connective(const plan::Formula& formula, Node& node, Mode mode, Scope& scope) const;
  void evaluate_quantifier(const plan::Formula& formula, Node& node, Mode mode, Scope& scope) const;
  void evaluate_innermost(const plan::Formula& formula, Node& node, Mode mode, Scope& scope) const;

  const plan::Shape& shape_;
  std::vector<const Members*> members_;
  const ConcurrentPoints& points_;
  std::vector<Cost> costs_;  // It is indexed by formula.
  language::Variables changed_ = 0;
};

}  // namespace infuse::paper
