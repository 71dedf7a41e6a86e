// A binding of a constraint's leading `forall`s is in doubt if it passes their premises and its conclusion is unknown.
// An alarm does not close on such a binding, since it is no evidence that all is well.
#pragma once

#include "language/program.hpp"

namespace infuse::language {

/// A constraint taken apart as it was written: `forall a, b where p: q implies conclusion`.
struct Outline {
  explicit Outline(const Expr& formula);

  Variables variables = 0;             ///< These are the variables of the leading `forall`s.
  std::vector<Expr> negated_premises;  ///< A binding passes the premises if all of these are false.
  Expr conclusion;
};

/// Constraints whose violations, taken together, bind exactly the bindings that are in doubt. So every engine finds
/// those with no code of its own. They keep the constraint's variables and may add more. There is none if the
/// conclusion is never unknown; an overflow alone does not count.
std::vector<Constraint> doubt_constraints(const Constraint& constraint, const Program& program);

}  // namespace infuse::language
