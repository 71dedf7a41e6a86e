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

/// That some binding of its link variables meets the clause.
Expr is_met(const Clause& clause) {
  Expr formula = connect(Op::all, clause.conditions);
  const std::vector<std::uint32_t> links = language::listed(clause.links);
  for (auto link = links.rbegin(); link != links.rend(); ++link) {
    formula = {.op = Op::exists, .variable = *link, .operands = {std::move(formula)}};
  }
  return formula;
}

/// A false `or` has the product of its sides' links.
Clauses product(const Expr& any, std::size_t most) {
  std::vector<Clause> clauses(1);
  for (const Expr& operand : any.operands) {
    const Clauses side = clauses_of(operand, most);
    if (!side || clauses.size() * side->size() > most) return std::nullopt;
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
Clauses united(const Expr& all, std::size_t most) {
  std::vector<Clause> clauses;
  std::vector<Expr> linkless;
  for (const Expr& operand : all.operands) {
    Clauses side = clauses_of(operand, most);
    if (!side || clauses.size() >= most) return std::nullopt;
    for (Clause& clause : *side) {
      if (clause.links == 0) {
        linkless.push_back(is_met(clause));
      } else {
        clauses.push_back(std::move(clause));
      }
    }
  }
  if (!linkless.empty()) {
    Clause bare{0, conjuncts(connect(Op::any, std::move(linkless)))};
    for (const Clause& linked : clauses) bare.conditions.emplace_back(is_met(linked)).negated = true;
    clauses.push_back(std::move(bare));
  }
  return clauses;
}

/// Nesting `and` in `or` in `and` repeats conditions, and that must not run away.
bool is_manageable(const std::vector<Clause>& clauses) {
  constexpr std::size_t max_blocks = 4 * max_clauses;
  std::size_t blocks = 0;
  const auto count = [&blocks](const auto& self, const Expr& expr) -> void {
    blocks += expr.op == Op::exists ? 1 : 0;
    for (const Expr& operand : expr.operands) self(self, operand);
  };
  for (const Clause& clause : clauses) {
    for (const Expr& condition : clause.conditions) count(count, condition);
  }
  return blocks <= max_blocks;
}

}  // namespace

Clauses clauses_of(const Expr& constraint, std::size_t most) {
  if (!can_have_links(constraint)) return std::vector{Clause{0, conjuncts(fails(constraint))}};
  if (constraint.is_connective()) {
    Clauses clauses = constraint.op == Op::any ? product(constraint, most) : united(constraint, most);
    return clauses && is_manageable(*clauses) ? std::move(clauses) : std::nullopt;
  }
  Clauses clauses = clauses_of(constraint.operands.front(), most);
  if (!clauses) return std::nullopt;
  for (Clause& clause : *clauses) clause.links |= language::only(constraint.variable);
  return clauses;
}

}  // namespace infuse::plan
