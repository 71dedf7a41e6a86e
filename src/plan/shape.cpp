#include "plan/shape.hpp"

#include <algorithm>

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;
using Kind = Formula::Kind;

bool can_fail_without_links(const Expr& formula) {
  if (formula.op == Op::all) return std::ranges::any_of(formula.operands, can_fail_without_links);
  if (formula.op == Op::any) return std::ranges::all_of(formula.operands, can_fail_without_links);
  return formula.op != Op::forall;
}

bool replaces_links(const Expr& formula) {
  if (!can_have_links(formula)) return false;
  // With two sides or more, one that can do both counts here too; it has such an `all` inside it anyway.
  if (formula.op == Op::all && can_fail_without_links(formula)) return true;
  return std::ranges::any_of(formula.operands, replaces_links);
}

class Builder {
 public:
  Builder(Shape& shape, const language::Constraint& constraint) : shape_(shape), constraint_(constraint) {
    for (const Expr& aggregate : constraint.aggregates)
      shape.readings.emplace_back(free_variables(aggregate), with_scans(aggregate, shape.aggregates));
    for (const ShapedAggregate& aggregate : shape.aggregates)
      shape.quantifiers[aggregate.variable] = {.aggregated = true,
                                               .context = constraint.variables[aggregate.variable].context};
  }

  /// An unknown test counts as the value that does not decide the nearest quantifier.
  Formula build(const Expr& expr, bool deciding) {
    Formula formula{.number = shape_.formulas++, .deciding = deciding};
    if (!is_quantified(expr)) {
      const std::size_t first = shape_.aggregates.size();
      formula.decides = expr::compile_test(with_scans(deciding ? expr : negation(expr), shape_.aggregates));
      for (const ShapedAggregate& own : std::span{shape_.aggregates}.subspan(first))
        formula.quantifiers |= language::only(own.variable);
    } else if (expr.is_quantifier()) {
      build_quantifier(expr, formula);
    } else {
      build_connective(expr, formula, deciding);
    }
    for (const Formula& part : formula.parts) formula.quantifiers |= part.quantifiers;
    return formula;
  }

 private:
  void build_connective(const Expr& expr, Formula& formula, bool deciding) {
    formula.kind = expr.op == Op::all ? Kind::all : Kind::any;
    formula.deciding = expr.op == Op::any;
    above_.push_back(formula.kind);
    std::vector<Expr> tests;
    for (const Expr& operand : expr.operands) {
      if (is_quantified(operand)) {
        formula.parts.push_back(build(operand, deciding));
      } else {
        tests.push_back(operand);
      }
    }
    if (!tests.empty()) formula.parts.push_back(build(connect(expr.op, std::move(tests)), deciding));
    above_.pop_back();
  }

  void build_quantifier(const Expr& expr, Formula& formula) {
    const bool universal = expr.op == Op::forall;
    formula.kind = universal ? Kind::forall : Kind::exists;
    formula.deciding = !universal;
    formula.variable = expr.variable;
    formula.quantifiers = language::only(expr.variable);

    above_.push_back(formula.kind);
    enclosing_ ^= formula.quantifiers;
    formula.parts.push_back(build(expr.operands.front(), formula.deciding));
    enclosing_ ^= formula.quantifiers;
    above_.pop_back();

    shape_.quantifiers[expr.variable] = {.universal = universal,
                                         .binds_links = universal && std::ranges::count(above_, Kind::exists) == 0,
                                         .context = constraint_.variables[expr.variable].context,
                                         .nested = enclosing_ | formula.parts.front().quantifiers,
                                         .above = above_};
  }

  Shape& shape_;
  const language::Constraint& constraint_;
  std::vector<Kind> above_;
  language::Variables enclosing_ = 0;
};

}  // namespace

Expr with_scans(Expr expr, std::vector<ShapedAggregate>& aggregates) {
  for (Expr& operand : expr.operands) operand = with_scans(std::move(operand), aggregates);
  if (expr.op != Op::aggregate) return expr;
  std::vector<std::uint32_t> order = language::listed(free_variables(expr));
  const auto own = static_cast<std::uint32_t>(order.size());
  order.push_back(expr.variable);
  aggregates.push_back({expr.variable,
                        expr::compile_test(renumbered(expr.operands[0], order)),
                        {renumbered(expr.operands[1], order), own, {expr.kind(), expr.real}}});
  return summary_of(expr, aggregates.size() - 1);
}

bool can_have_links(const Expr& formula) {
  return formula.op == Op::forall || (formula.is_connective() && std::ranges::any_of(formula.operands, can_have_links));
}

Shape::Shape(const language::Constraint& constraint)
    : quantifiers(constraint.variables.size()),
      calls_externs(contains(constraint.formula, Op::call)),
      replaces_links(plan::replaces_links(constraint.formula)),
      root(Builder{*this, constraint}.build(constraint.formula, false)) {}

}  // namespace infuse::plan
