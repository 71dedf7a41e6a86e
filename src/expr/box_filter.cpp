#include "expr/box_filter.hpp"

#include <set>

namespace infuse::expr {
namespace {

using language::Expr;
using language::only;
using language::Op;

/// Each level takes a kilobyte of stack, and each operation time at every node of a tree.
constexpr std::size_t max_depth = 12;
constexpr std::size_t max_operands = 32;

bool mentions(const Expr& term, std::uint32_t variable) { return (free_variables(term) & only(variable)) != 0; }

/// `b.time + 5s` is no axis, so that it and `b.time` are one.
bool is_axis(const Expr& term, std::uint32_t variable) {
  const bool shifted =
      (term.op == Op::add || term.op == Op::subtract) && std::ranges::any_of(term.operands, language::is_constant);
  return free_variables(term) == only(variable) && !shifted;
}

bool is_enclosable(const Expr& term, std::uint32_t variable, std::size_t depth) {
  if (term.type == Type::text || term.op == Op::record) return false;
  if (!mentions(term, variable) || is_axis(term, variable)) return true;
  const bool arity_fits = (term.op != Op::min && term.op != Op::max) || term.operands.size() == 2;
  return depth < max_depth && can_enclose(term.op) && arity_fits &&
         std::ranges::all_of(term.operands,
                             [&](const Expr& operand) { return is_enclosable(operand, variable, depth + 1); });
}

/// The side that is an axis, if the comparison needs ranks: it is of texts, or tells apart ints that may be huge.
const Expr* ranked_side(const Expr& comparison, std::uint32_t variable) {
  const bool own_first = mentions(comparison.operands[0], variable);
  const Expr &own = comparison.operands[own_first ? 0 : 1], &known = comparison.operands[own_first ? 1 : 0];
  const bool needs_ranks = own.type == Type::text || (own.type == Type::integer && comparison.op == Op::unequal);
  return needs_ranks && own.op != Op::record && is_axis(own, variable) && !mentions(known, variable) ? &own : nullptr;
}

Axis axis(const Expr& term, std::uint32_t variable, bool ranked) { return {swapped(term, variable, 0), ranked}; }

void gather_axes(const Expr& expr, std::uint32_t variable, std::set<Axis>& axes) {
  if (const Expr* ranked = expr.is_comparison() ? ranked_side(expr, variable) : nullptr) {
    axes.insert(axis(*ranked, variable, true));
  } else if (!expr.is_formula() && is_axis(expr, variable)) {
    axes.insert(axis(expr, variable, false));
  } else {
    for (const Expr& operand : expr.operands) gather_axes(operand, variable, axes);
  }
}

Expr boxable(const Expr& condition, std::uint32_t variable, std::size_t depth) {
  if (condition.is_comparison() && is_plain(condition)) {
    const auto enclosable = [&](const Expr& side) { return is_enclosable(side, variable, 0); };
    const bool answerable = ranked_side(condition, variable) || std::ranges::all_of(condition.operands, enclosable);
    return answerable && mentions(condition, variable) && axes_of(condition, variable).size() <= BoxFilter::max_axes
               ? condition
               : Expr{};
  }
  if (!condition.is_connective() || condition.negated || depth == max_depth) return {};
  Expr whole{.op = condition.op};
  for (const Expr& operand : condition.operands) {
    whole.operands.push_back(boxable(operand, variable, depth + 1));
    if (whole.operands.back() != Expr{} && whole.operands.size() <= max_operands &&
        axes_of(whole, variable).size() <= BoxFilter::max_axes)
      continue;
    if (condition.op == Op::any) return {};
    whole.operands.pop_back();
  }
  return connect(whole.op, std::move(whole.operands));
}

}  // namespace

Expr boxable(const Expr& condition, std::uint32_t variable) { return boxable(condition, variable, 0); }

std::vector<Axis> axes_of(const Expr& condition, std::uint32_t variable) {
  std::set<Axis> axes;
  gather_axes(condition, variable, axes);
  return {axes.begin(), axes.end()};
}

BoxFilter::BoxFilter(const Expr& condition, std::uint32_t variable)
    : root_(compile_formula(condition, variable, axes_of(condition, variable))) {}

BoxFilter::Node BoxFilter::compile_formula(const Expr& formula, std::uint32_t variable, std::span<const Axis> axes) {
  Node node{formula.op};
  const Expr* ranked = formula.is_comparison() ? ranked_side(formula, variable) : nullptr;
  for (const Expr& operand : formula.operands) {
    if (formula.is_connective()) {
      node.operands.push_back(compile_formula(operand, variable, axes));
    } else if (!ranked) {
      node.operands.push_back(compile_term(operand, variable, axes));
    } else {
      const auto number =
          static_cast<std::size_t>(std::ranges::find(axes, axis(*ranked, variable, true)) - axes.begin());
      node.operands.push_back(&operand == ranked ? Node{Op::field, number} : Node{Op::constant, knowns_.size()});
      if (&operand != ranked) knowns_.push_back({Term{operand}, number});
    }
  }
  return node;
}

BoxFilter::Node BoxFilter::compile_term(const Expr& term, std::uint32_t variable, std::span<const Axis> axes) {
  if (!mentions(term, variable)) {
    knowns_.push_back({Term{term}});
    return {Op::constant, knowns_.size() - 1};
  }
  if (is_axis(term, variable)) {
    return {Op::field, static_cast<std::size_t>(std::ranges::find(axes, axis(term, variable, false)) - axes.begin())};
  }
  // A square is never negative, which a product of intervals would forget.
  const bool square = term.op == Op::multiply && term.operands[0] == term.operands[1];
  Node node{term.op};
  for (const Expr& operand : term.operands) {
    Node own = compile_term(operand, variable, axes);
    node.operands.push_back(square ? Node{Op::abs, 0, {std::move(own)}} : std::move(own));
  }
  return node;
}

std::uint32_t BoxFilter::may_hold(const Node& formula, Inputs inputs) {
  if (formula.op != Op::all && formula.op != Op::any) {
    Ranges left, right;
    return may_compare(formula.op, enclosure(formula.operands[0], inputs, left),
                       enclosure(formula.operands[1], inputs, right));
  }
  std::uint32_t found = formula.op == Op::all ? (1U << lanes) - 1 : 0;
  for (const Node& part : formula.operands) {
    found = formula.op == Op::all ? found & may_hold(part, inputs) : found | may_hold(part, inputs);
    if (found == 0 && formula.op == Op::all) break;
  }
  return found;
}

const Ranges& BoxFilter::enclosure(const Node& term, Inputs inputs, Ranges& room) {
  if (term.op == Op::field) return inputs.boxes[term.input];
  if (term.op == Op::constant) return inputs.knowns[term.input];
  std::array<Ranges, 4> rooms;
  std::array<const Ranges*, 4> operands{};
  for (std::size_t i = 0; i < term.operands.size(); ++i) operands[i] = &enclosure(term.operands[i], inputs, rooms[i]);
  enclose(term.op, operands.data(), room);
  return room;
}

}  // namespace infuse::expr
