// A constraint's violations as database queries.
//
// `forall a in A, b in B: p(a, b) implies q(a, b)` is violated by each (a, b) with p true and q false. That is one
// clause: its link variables are a and b, and its conditions are p and not q. A constraint whose links come in several
// shapes has a clause for each.
#pragma once

#include <optional>
#include <vector>

#include "language/expr.hpp"

namespace infuse::plan {

constexpr std::size_t max_clauses = 64;

/// Every condition must be definitely true. The only quantifier in one is `exists`, which is called a block. A block
/// or a connective may be `negated`, and then says that the rest is not definitely true.
struct Clause {
  language::Variables links = 0;
  std::vector<language::Expr> conditions;
};

/// The violations are those of all the clauses, and no two clauses share one. Nothing if there would be more than about
/// `most`.
std::optional<std::vector<Clause>> clauses_of(const language::Expr& constraint, std::size_t most);

}  // namespace infuse::plan
