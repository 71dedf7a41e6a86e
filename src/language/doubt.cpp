#include "language/doubt.hpp"

#include <map>
#include <set>

namespace infuse::language {
namespace {

bool is_leading_premise(const Expr& formula) { return formula.leading && formula.premise; }

/// The reasons why a conclusion can be unknown.
class CausesOfDoubt {
 public:
  CausesOfDoubt(const Expr& conclusion, const Constraint& constraint, const Program& program)
      : constraint_(constraint), program_(program) {
    visit(conclusion);
  }

  /// For each variable, the terms of it alone that can be missing.
  std::map<std::uint32_t, std::set<Expr>> terms_by_variable;

  /// Some cause, such as an average over nothing, cannot be told from one record.
  bool has_others = false;

 private:
  void visit(const Expr& expr) {
    // A quantifier and `missing` are always true or false.
    if (expr.is_quantifier() || expr.op == Op::missing) return;
    const Variables free = free_variables(expr);
    if (!expr.is_formula() && std::has_single_bit(free) && is_plain(expr)) {
      if (can_be_missing(expr, constraint_, program_)) terms_by_variable[std::countr_zero(free)].insert(expr);
    } else if (expr.op == Op::aggregate) {
      const Aggregate kind = expr.kind();
      has_others |= kind != Aggregate::count && kind != Aggregate::count_distinct && kind != Aggregate::sum;
    } else {
      has_others |= expr.op == Op::call || is_partial(expr);
      for (const Expr& operand : expr.operands) visit(operand);
    }
  }

  const Constraint& constraint_;
  const Program& program_;
};

/// Whether a test only compares constants and values that are there, as a range does.
bool is_always_known(const Expr& part, const Constraint& constraint, const Program& program) {
  if (part.op == Op::constant || part.op == Op::missing || part.is_quantifier()) return true;
  if (part.op == Op::field) {
    const bool is_tested_value =
        part.variable == 0 && part.index == constraint.test->field && !constraint.test->takes_missing;
    return is_tested_value || !can_be_missing(part, constraint, program);
  }
  return part.is_formula() && part.op != Op::call && std::ranges::all_of(part.operands, [&](const Expr& operand) {
           return is_always_known(operand, constraint, program);
         });
}

/// The same formula, but false wherever it was unknown.
Expr known_to_hold(Expr formula) {
  if (formula.is_quantifier()) return formula;
  if (!is_quantified(formula)) {
    Expr one_if_true = operation(Op::choice, Type::integer, {std::move(formula), constant(1), constant(0)});
    return operation(Op::equal, Type::boolean, {std::move(one_if_true), constant(1)});
  }
  for (Expr& operand : formula.operands) operand = known_to_hold(std::move(operand));
  return formula;
}

/// No two quantifiers of a constraint may share a variable, so a copy of a formula needs its own.
void give_new_variables(Expr& formula, std::vector<Variable>& variables) {
  if (formula.is_quantifier()) {
    const std::uint32_t old = formula.variable;
    formula.variable = static_cast<std::uint32_t>(variables.size());
    variables.push_back(Variable{variables[old]});
    rename_variable(formula, old, formula.variable);
  }
  for (Expr& operand : formula.operands) give_new_variables(operand, variables);
}

/// It holds if every binding passes no premise, or satisfies one of the alternatives.
Constraint for_all_bindings(const Outline& outline, std::vector<Expr> alternatives, std::vector<Variable> variables) {
  alternatives.insert(alternatives.begin(), outline.negated_premises.begin(), outline.negated_premises.end());
  Expr formula = connect(Op::any, std::move(alternatives));
  const std::vector<std::uint32_t> leading = listed(outline.variables);
  for (auto variable = leading.rbegin(); variable != leading.rend(); ++variable)
    formula = {.op = Op::forall, .variable = *variable, .operands = {std::move(formula)}};
  std::vector<Expr> aggregates = aggregates_in(formula);
  return {.formula = std::move(formula), .variables = std::move(variables), .aggregates = std::move(aggregates)};
}

}  // namespace

Outline::Outline(const Expr& formula) : conclusion(formula) {
  while (true) {
    if (conclusion.op == Op::forall && conclusion.leading && !conclusion.premise) {
      variables |= only(conclusion.variable);
      conclusion = Expr{conclusion.operands.front()};
      continue;
    }
    std::vector<Expr> parts = conclusion.op == Op::any ? conclusion.operands : std::vector{conclusion};
    if (std::ranges::none_of(parts, is_leading_premise)) return;
    std::ranges::copy_if(parts, std::back_inserter(negated_premises), is_leading_premise);
    std::erase_if(parts, is_leading_premise);
    conclusion = connect(Op::any, std::move(parts));
  }
}

/// Whether the term can be missing although its operands are not, for another reason than an overflow.
bool is_partial(const Expr& term) {
  if (term.op != Op::divide && term.op != Op::remainder)
    return term.op == Op::sqrt || term.op == Op::log || term.op == Op::pow;
  const Expr& divisor = term.operands[1];
  return !is_constant(divisor) || (divisor.op == Op::constant && divisor.whole == 0 && divisor.real == 0);
}

bool can_be_missing(const Expr& term, const Constraint& constraint, const Program& program) {
  if (term.op == Op::field)
    return field_at(*program.context_infos[constraint.variables[term.variable].context].record, term.index).optional;
  const auto can_be = [&](const Expr& part) { return !part.is_formula() && can_be_missing(part, constraint, program); };
  if (term.op == Op::coalesce) return std::ranges::all_of(term.operands, can_be);
  return is_partial(term) || std::ranges::any_of(term.operands, can_be);
}

std::vector<Constraint> doubt_constraints(const Constraint& constraint, const Program& program) {
  const Outline outline{constraint.formula};
  const CausesOfDoubt causes{outline.conclusion, constraint, program};

  std::vector<Variable> variables = with_views(constraint, program).variables;
  Expr opposite = negation(outline.conclusion);
  give_new_variables(opposite, variables);
  if (variables.size() > max_variables) return {};
  const Expr is_true = known_to_hold(outline.conclusion);
  const Expr is_false = known_to_hold(std::move(opposite));
  if (constraint.test) {
    if (is_always_known(outline.conclusion, constraint, program)) return {};

    // A flag must be exact, so here an overflow counts too.
    Constraint doubt = for_all_bindings(outline, {is_true, is_false}, variables);
    doubt.test = constraint.test;
    return {std::move(doubt)};
  }
  if (causes.has_others) return {for_all_bindings(outline, {is_true, is_false}, variables)};

  // With a constraint for each variable, a join starts from the few records that lack a value.
  std::vector<Constraint> all;
  for (const auto& [variable, terms] : causes.terms_by_variable) {
    std::vector<Expr> present;
    for (const Expr& term : terms) present.push_back(negation(operation(Op::missing, Type::boolean, {term})));
    all.push_back(for_all_bindings(outline, {connect(Op::all, std::move(present)), is_true, is_false}, variables));
  }
  return all;
}

}  // namespace infuse::language
