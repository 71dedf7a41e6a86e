#include "plan/guards.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "expr/box_filter.hpp"
#include "expr/threshold.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::only;
using language::Op;

constexpr std::size_t max_guards = 8;
constexpr int key_selectivity = 16;
constexpr int grid_selectivity = 12;

bool is_own(const Expr& term, const Target& target) { return free_variables(term) == only(target.variable); }
bool is_known(const Expr& term, const Target& target) { return (free_variables(term) & ~target.bound) == 0; }
bool mentions(const Expr& term, std::uint32_t variable) { return (free_variables(term) & only(variable)) != 0; }
Expr indexed(const Expr& term, const Target& target) { return swapped(term, target.variable, 0); }

/// A comparison with the variable on its left.
struct Oriented {
  Op op;
  const Expr& left;
  const Expr& right;
};

Oriented orient(const Expr& comparison, std::uint32_t variable) {
  const Expr &a = comparison.operands[0], &b = comparison.operands[1];
  return mentions(a, variable) ? Oriented{comparison.op, a, b} : Oriented{mirrored(comparison.op), b, a};
}

/// `keyed`, narrowed by a grid, if the condition puts a constant limit on a distance.
std::optional<Guard> with_grid(const Expr& condition, const Target& target, Guard keyed) {
  if (!condition.is_comparison() || !is_plain(condition)) return std::nullopt;
  const auto [op, metric, radius] = orient(condition, target.variable);
  const bool limited = (is_at_most(op) || op == Op::equal) && free_variables(radius) == 0;
  if (!limited || (metric.op != Op::distance && metric.op != Op::meters)) return std::nullopt;

  std::span<const Expr> own = std::span{metric.operands}.first(2), centre = std::span{metric.operands}.last(2);
  if (!is_known(centre[0], target) || !is_known(centre[1], target)) std::swap(own, centre);
  const bool separate = (free_variables(own[0]) | free_variables(own[1])) == only(target.variable);
  if (!separate || !is_known(centre[0], target) || !is_known(centre[1], target)) return std::nullopt;

  keyed.own.metric = keyed.known.metric = metric.op == Op::distance ? expr::Metric::planar : expr::Metric::great_circle;
  keyed.own.reach = keyed.known.reach = std::max(0.0, base::number(expr::Term{radius}.constant()));
  keyed.own.point = {indexed(own[0], target), indexed(own[1], target)};
  keyed.known.point.assign(centre.begin(), centre.end());
  return keyed;
}

/// In the order of the variable's own terms, so that rules share an index however they are written.
Guard with_keys(std::span<const Expr> conditions, const Target& target, Guard keyed) {
  for (const Expr& condition : conditions) {
    if (!is_key(condition, target)) continue;
    const auto [op, own, known] = orient(condition, target.variable);
    Expr term = indexed(own, target);
    const auto place = std::upper_bound(keyed.own.terms.begin(), keyed.own.terms.end(), term);
    keyed.known.terms.insert(keyed.known.terms.begin() + (place - keyed.own.terms.begin()), known);
    keyed.own.terms.insert(place, std::move(term));
  }
  return keyed;
}

std::vector<Guard> best_guards(std::span<const Expr> conditions, const Target& target, const Guard& outer);

/// Guards for each side of an `or`, or none if there would be too many.
std::vector<Guard> either(const Expr& any, const Target& target, const Guard& keyed) {
  std::vector<Guard> guards;
  for (const Expr& side : any.operands) {
    for (Guard& guard : best_guards(conjuncts(side), target, keyed)) {
      if (std::ranges::count(guards, guard) == 0) guards.push_back(std::move(guard));
    }
    if (guards.size() > max_guards) return {};
  }
  return guards;
}

std::vector<Guard> best_guards(std::span<const Expr> conditions, const Target& target, const Guard& outer) {
  conditions = conditions.first(std::min(conditions.size(), max_conditions));
  const Guard keyed = with_keys(conditions, target, outer);
  std::vector<Guard> best{keyed};
  const auto consider = [&best](std::vector<Guard> guards) {
    if (selectivity(guards) > selectivity(best)) best = std::move(guards);
  };
  for (const Expr& condition : conditions) {
    if (std::optional<Guard> near = with_grid(condition, target, keyed)) consider({std::move(*near)});
    if (condition.op == Op::any && !condition.negated) consider(either(condition, target, keyed));
  }
  return best;
}

/// A term of the variable that a comparison is solved for, and whether the whole rises with it.
struct Slope {
  const Expr* term;
  bool rising;
};

std::optional<Slope> slope(const Expr& term, std::uint32_t variable) {
  if (free_variables(term) == only(variable) || term.op == Op::abs || term.op == Op::distance ||
      term.op == Op::meters) {
    return Slope{&term, true};
  }
  if (term.op != Op::add && term.op != Op::subtract && term.op != Op::negate && term.op != Op::seconds)
    return std::nullopt;
  const bool first = mentions(term.operands[0], variable);
  std::optional<Slope> inner = slope(term.operands[first ? 0 : 1], variable);
  if (inner && (term.op == Op::negate || (term.op == Op::subtract && !first))) inner->rising = !inner->rising;
  return inner;
}

/// Boxes are loose around a product of the variable's term and another's, whose contour is a curve.
bool has_mixed_product(const Expr& expr, std::uint32_t variable) {
  if (!mentions(expr, variable) || free_variables(expr) == only(variable)) return false;
  const bool scales = (expr.op == Op::multiply || expr.op == Op::divide) && expr.operands[0] != expr.operands[1];
  if (scales && free_variables(expr.operands[0]) != 0 && free_variables(expr.operands[1]) != 0) return true;
  return std::ranges::any_of(expr.operands,
                             [variable](const Expr& operand) { return has_mixed_product(operand, variable); });
}

}  // namespace

bool is_key(const Expr& condition, const Target& target) {
  if (condition.op != Op::equal || !is_plain(condition)) return false;
  const auto [op, own, known] = orient(condition, target.variable);
  return is_own(own, target) && is_known(known, target);
}

std::vector<Guard> derive_guards(std::span<const Expr> conditions, const Target& target) {
  return best_guards(conditions, target, {});
}

int selectivity(std::span<const Guard> guards) {
  const auto of_one = [](const Guard& guard) {
    return key_selectivity * static_cast<int>(guard.own.terms.size()) + (guard.has_grid() ? grid_selectivity : 0);
  };
  return guards.empty() ? 0 : of_one(*std::ranges::min_element(guards, {}, of_one));
}

bool is_tight(const Expr& condition, std::uint32_t variable) {
  const bool spares_one = condition.op == Op::unequal && condition.operands[0].op == Op::record;
  return spares_one || (expr::boxable(condition, variable) == condition && !has_mixed_product(condition, variable));
}

bool fails_on_one_element(const Expr& condition, std::uint32_t one, std::uint32_t other) {
  if (!condition.is_comparison() || !is_plain(condition) || free_variables(condition) != (only(one) | only(other)))
    return false;
  const auto are_alike = [=](const Expr& a, const Expr& b) {
    return std::has_single_bit(free_variables(a)) && a == swapped(b, one, other);
  };
  if (are_alike(condition.operands[0], condition.operands[1])) {
    return condition.op == Op::less || condition.op == Op::greater || condition.op == Op::unequal;
  }
  const std::optional<expr::Threshold> threshold = expr::Threshold::of(condition);
  if (!threshold || is_at_most(threshold->op) || base::compare(threshold->value(), 0) <= 0) return false;
  const Expr& gap = threshold->subject.op == Op::abs ? threshold->subject.operands[0] : threshold->subject;
  const std::vector<Expr>& ends = gap.operands;
  if (gap.op == Op::subtract) return are_alike(ends[0], ends[1]);
  return (gap.op == Op::distance || gap.op == Op::meters) && are_alike(ends[0], ends[2]) && are_alike(ends[1], ends[3]);
}

bool is_band(std::span<const Expr> conditions, std::uint32_t variable) {
  std::set<std::pair<Type, bool>> limits;  // of any two terms of one type, as with the start and end of an interval
  for (const Expr& condition : conditions) {
    if (condition.op == Op::any && !condition.negated) {
      const auto side_is_band = [variable](const Expr& side) { return is_band(conjuncts(side), variable); };
      if (std::ranges::all_of(condition.operands, side_is_band)) return true;
    }
    if (!condition.is_comparison() || condition.op == Op::unequal || !is_tight(condition, variable)) continue;
    const auto [op, left, right] = orient(condition, variable);
    const std::optional<Slope> solved = slope(left, variable);
    if (!solved) continue;
    const bool from_above = is_at_most(op) == solved->rising,
               is_distance = free_variables(*solved->term) != only(variable);
    if (op == Op::equal || (is_distance ? from_above : limits.contains({solved->term->type, !from_above}))) return true;
    if (!is_distance) limits.emplace(solved->term->type, from_above);
  }
  return false;
}

}  // namespace infuse::plan
