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

  /// The parts of one variable without which the term is missing, by context.
  void gather(const Expr& term, std::map<std::uint32_t, std::set<Expr>>& causes) const {
    if (const language::Variables free = free_variables(term); std::has_single_bit(free) && is_plain(term)) {
      const std::uint32_t variable = std::countr_zero(free);
      if (can_be_missing(term, constraint, program))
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
