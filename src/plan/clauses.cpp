#include "plan/clauses.hpp"

#include <algorithm>

#include "plan/shape.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;
using Clauses = std::optional<std::vector<Clause>>;

/// Spells each `forall v: f` as "no v makes f false".
Expr with_blocks(Expr formula) {
  if (formula.op == Op::forall) {
    formula = negation(std::move(formula));
    formula.negated = true;
  }
  if (formula.is_connective() || formula.is_quantifier()) {
    for (Expr& operand : formula.operands) operand = with_blocks(std::move(operand));
  }
  return formula;
}

Expr fails(const Expr& formula) { return with_blocks(negation(formula)); }

Expr does_not_fail(const Expr& formula) { return {.op = Op::any, .negated = true, .operands = {fails(formula)}}; }

/// A false `or` has the product of its sides' links.
Clauses product(const Expr& any) {
  std::vector<Clause> clauses(1);
  for (const Expr& operand : any.operands) {
    const Clauses side = clauses_of(operand);
    if (!side || clauses.size() * side->size() > max_clauses) return std::nullopt;
    const std::size_t count = clauses.size();
    clauses.resize(count * side->size());
    for (std::size_t i = clauses.size(); i-- > 0;) {
      if (i >= count) clauses[i] = clauses[i % count];
      const Clause& factor = (*side)[i / count];
      clauses[i].links |= factor.links;
      std::ranges::copy(factor.conditions, std::back_inserter(clauses[i].conditions));
    }
  }
  return clauses;
}

/// A false `and` unites its false sides' links. It has none when only sides without links are false.
Clauses united(const Expr& all) {
  std::vector<Clause> clauses;
  std::vector<Expr> linkless;
  Clause bare;
  for (const Expr& operand : all.operands) {
    if (!can_have_links(operand)) {
      linkless.push_back(fails(operand));
      continue;
    }
    const Clauses side = clauses_of(operand);
    if (!side || std::ranges::count(*side, language::Variables{0}, &Clause::links) > 0) return std::nullopt;
    clauses.insert(clauses.end(), side->begin(), side->end());
    bare.conditions.push_back(does_not_fail(operand));
  }
  if (!linkless.empty()) {
    std::ranges::move(conjuncts(connect(Op::any, std::move(linkless))), std::back_inserter(bare.conditions));
    clauses.push_back(std::move(bare));
  }
  return clauses.size() <= max_clauses ? Clauses{std::move(clauses)} : std::nullopt;
}

}  // namespace

Clauses clauses_of(const Expr& constraint) {
  if (!can_have_links(constraint)) return std::vector{Clause{0, conjuncts(fails(constraint))}};
  if (constraint.op == Op::any) return product(constraint);
  if (constraint.op == Op::all) return united(constraint);
  Clauses clauses = clauses_of(constraint.operands.front());
  if (!clauses) return std::nullopt;
  for (Clause& clause : *clauses) clause.links |= language::only(constraint.variable);
  return clauses;
}

}  // namespace infuse::plan
