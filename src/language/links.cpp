// What a constraint's violations bind.
#include "language/program.hpp"

namespace infuse::language {
namespace {

Variables links_in(const Expr& formula) {
  Variables links = formula.op == Op::forall ? only(formula.variable) : 0;
  if (formula.op != Op::forall && !formula.is_connective()) return links;
  for (const Expr& part : formula.operands) links |= links_in(part);
  return links;
}

}  // namespace

Variables links_of(const Constraint& constraint) { return links_in(constraint.formula); }

bool always_binds_one(const Expr& formula, Variables variables) {
  const auto binds_one = [variables](const Expr& part) { return always_binds_one(part, variables); };
  if (formula.op == Op::forall) return (variables & only(formula.variable)) != 0 || binds_one(formula.operands.front());
  if (formula.op == Op::any) return std::ranges::any_of(formula.operands, binds_one);
  return formula.op == Op::all && !formula.operands.empty() && std::ranges::all_of(formula.operands, binds_one);
}

bool is_momentary(const Constraint& constraint, const Program& program) {
  Variables momentary = 0;
  for (std::uint32_t variable = 0; variable < constraint.variables.size(); ++variable)
    momentary |= program.contexts[constraint.variables[variable].context].window.momentary ? only(variable) : 0;
  return always_binds_one(constraint.formula, momentary);
}

}  // namespace infuse::language
