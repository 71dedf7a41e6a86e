#include "plan/unknowns.hpp"

#include <bit>

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

struct Counter {
  const language::Constraint& constraint;
  std::uint32_t number;
  const language::Program& program;
  LayoutBuilder& layouts;

  /// Overflow aside, which would have every sum tested twice.
  [[nodiscard]] bool can_be_missing(const Expr& term) const {
    const auto can_be = [this](const Expr& operand) { return !operand.is_formula() && can_be_missing(operand); };
    switch (term.op) {
      case Op::field:
        return language::field_at(*program.context_infos[constraint.variables[term.variable].context].record,
                                  term.index)
            .optional;
      case Op::coalesce:
        return std::ranges::all_of(term.operands, can_be);
      case Op::divide:
      case Op::remainder:
        return !is_constant(term.operands[1]) || can_be(term.operands[0]);
      default:
        return term.op == Op::sqrt || term.op == Op::log || term.op == Op::pow ||
               std::ranges::any_of(term.operands, can_be);
    }
  }

  /// The parts of one variable without which the term is missing, by context.
  void gather(const Expr& term, std::map<std::uint32_t, std::set<Expr>>& causes) const {
    if (const language::Variables free = free_variables(term); std::has_single_bit(free) && is_plain(term)) {
      const std::uint32_t variable = std::countr_zero(free);
      if (can_be_missing(term))
        causes[constraint.variables[variable].context].insert(
            operation(Op::missing, Type::boolean, {swapped(term, variable, 0)}));
    } else if (term.op != Op::choice && term.op != Op::coalesce && term.op != Op::aggregate) {
      for (const Expr& operand : term.operands) gather(operand, causes);
    }
  }

  void visit(const Expr& formula) const {
    if (formula.is_connective() || formula.is_quantifier()) {
      for (const Expr& operand : formula.operands) visit(operand);
    } else if (formula.op != Op::missing) {
      std::map<std::uint32_t, std::set<Expr>> causes;
      for (const Expr& operand :
           std::span{formula.operands}.first(formula.op == Op::one_of ? 1 : formula.operands.size()))
        gather(operand, causes);
      for (const auto& [context, tests] : causes)
        layouts.add_unknown({context, {connect(Op::any, {tests.begin(), tests.end()})}}, number);
    }
  }
};

}  // namespace

void count_unknowns(const language::Constraint& constraint, std::uint32_t number, const language::Program& program,
                    LayoutBuilder& layouts) {
  Counter{constraint, number, program, layouts}.visit(constraint.formula);
}

}  // namespace infuse::plan
