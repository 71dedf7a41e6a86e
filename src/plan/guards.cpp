#include "plan/guards.hpp"

#include <algorithm>

#include "base/values.hpp"
#include "expr/term.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::only;
using language::Op;

constexpr std::size_t max_probes = 8;

// How much each kind of guard is guessed to rule out.
constexpr int key_selectivity = 16;
constexpr int grid_selectivity = 12;
constexpr int band_selectivity = 8;
constexpr int later_selectivity = 4;  // than a record that has just arrived: hardly anything is
constexpr int one_sided_selectivity = 2;

bool is_own(const Expr& term, const Target& target) { return free_variables(term) == only(target.variable); }
bool is_known(const Expr& term, const Target& target) { return (free_variables(term) & ~target.bound) == 0; }
bool mentions(const Expr& term, const Target& target) { return (free_variables(term) & only(target.variable)) != 0; }
bool is_at_most(Op op) { return op == Op::less || op == Op::less_equal; }
bool is_at_least(Op op) { return op == Op::greater || op == Op::greater_equal; }
Expr indexed(const Expr& term, const Target& target) { return swapped(term, target.variable, 0); }

/// A comparison with the variable on its left.
struct Oriented {
  Op op;
  const Expr& left;
  const Expr& right;
};

Oriented orient(const Expr& comparison, const Target& target) {
  const Expr &a = comparison.operands[0], &b = comparison.operands[1];
  return mentions(a, target) ? Oriented{comparison.op, a, b} : Oriented{mirrored(comparison.op), b, a};
}

/// `abs(e) op r` as `e op r` and `-e op r`. Below r it takes both, and above r either.
std::optional<Expr> without_abs(const Expr& condition, const Target& target) {
  if (!is_at_most(condition.op) && !is_at_least(condition.op)) return std::nullopt;
  const auto [op, left, right] = orient(condition, target);
  const Expr& abs = left.op == Op::seconds ? left.operands[0] : left;
  if (abs.op != Op::abs || is_own(abs, target)) return std::nullopt;
  const Expr inner = left.op == Op::seconds ? operation(Op::seconds, Type::real, abs.operands) : abs.operands[0];
  return connect(is_at_most(op) ? Op::all : Op::any,
                 {operation(op, Type::boolean, {inner, right}),
                  operation(op, Type::boolean, {operation(Op::negate, inner.type, {inner}), right})});
}

/// Adds what the condition implies about the variable, spelt with plain comparisons and `or`.
void add_facts(const Expr& condition, const Target& target, std::vector<Expr>& facts) {
  if (condition.negated || facts.size() >= max_conditions || !mentions(condition, target)) return;
  if (condition.op == Op::all) {
    for (const Expr& operand : condition.operands) add_facts(operand, target, facts);
  } else if (const std::optional<Expr> plain = without_abs(condition, target)) {
    add_facts(*plain, target, facts);
  } else if (condition.op == Op::unequal && condition.operands[0].op != Op::record) {
    facts.push_back(connect(Op::any, {operation(Op::less, Type::boolean, condition.operands),
                                      operation(Op::greater, Type::boolean, condition.operands)}));
  } else if (condition.is_comparison() || condition.op == Op::any) {
    facts.push_back(condition);
  }
}

void add_addends(const Expr& term, double factor, std::vector<Limit::Addend>& sum) {
  if (term.op == Op::add || term.op == Op::subtract) {
    add_addends(term.operands[0], factor, sum);
    add_addends(term.operands[1], term.op == Op::add ? factor : -factor, sum);
  } else if (term.op == Op::negate || term.op == Op::seconds) {
    add_addends(term.operands[0], term.op == Op::negate ? -factor : factor / 1e6, sum);
  } else {
    sum.push_back({factor, term});
  }
}

/// `position op limit`.
struct Inequality {
  Expr position;
  Op op;
  Limit limit;
};

/// Solves a comparison for the one term of the variable in it.
std::optional<Inequality> solve(const Expr& fact, const Target& target) {
  if (!fact.is_comparison() || fact.op == Op::unequal || fact.operands[0].op == Op::record) return std::nullopt;
  const auto [op, left, right] = orient(fact, target);
  std::vector<Limit::Addend> sum;
  add_addends(left, 1, sum);
  const bool left_is_plain = sum.size() == 1;
  add_addends(right, -1, sum);
  const auto others =
      std::ranges::stable_partition(sum, [&](const auto& addend) { return !is_known(addend.term, target); });
  const bool solvable = others.begin() == sum.begin() + 1 && is_own(sum.front().term, target);

  // `b.time + 5s` is solved for `b.time` where it can be, to pair with another limit on that.
  if (is_own(left, target) && is_known(right, target) && (left_is_plain || !solvable)) {
    return Inequality{left, op, {{{1, right}}, true, op == Op::less || op == Op::greater}};
  }
  if (!solvable) return std::nullopt;
  const auto& [factor, position] = sum.front();
  Limit limit{{others.begin(), others.end()}};
  for (Limit::Addend& addend : limit.addends) addend.factor /= -factor;
  return Inequality{position, factor > 0 ? op : mirrored(op), std::move(limit)};
}

int range_selectivity(const ProbePlan& range, const Target& target) {
  if (range.lower && range.upper) return band_selectivity;
  const Expr& position = range.index.position.front();
  if (position.op != Op::field || position.index != target.time_field) return one_sided_selectivity;
  if (range.lower) return later_selectivity;
  return range.upper->exact && !range.keys.empty() ? 0 : 1;  // nearly everything is earlier
}

/// `keyed`, narrowed by a range of each term that the facts limit.
std::vector<ProbePlan> ranges(std::span<const Expr> facts, const Target& target, const ProbePlan& keyed) {
  std::vector<ProbePlan> found;
  for (const Expr& fact : facts) {
    const std::optional<Inequality> inequality = is_key(fact, target) ? std::nullopt : solve(fact, target);
    if (!inequality) continue;
    IndexPlan index{IndexPlan::Kind::ordered, keyed.index.keys, {indexed(inequality->position, target)}};
    auto range = std::ranges::find(found, index, &ProbePlan::index);
    if (range == found.end()) range = found.insert(range, {std::move(index), keyed.keys});
    if (!range->lower && !is_at_most(inequality->op)) range->lower = inequality->limit;
    if (!range->upper && !is_at_least(inequality->op)) range->upper = inequality->limit;
    range->selectivity = keyed.selectivity + range_selectivity(*range, target);
  }
  return found;
}

/// `keyed`, narrowed by a grid, if the fact puts a constant limit on a distance.
std::optional<ProbePlan> grid(const Expr& fact, const Target& target, ProbePlan keyed) {
  if (!fact.is_comparison()) return std::nullopt;
  const auto [op, metric, radius] = orient(fact, target);
  const bool limited = (is_at_most(op) || op == Op::equal) && free_variables(radius) == 0;
  if (!limited || (metric.op != Op::distance && metric.op != Op::meters)) return std::nullopt;

  std::span<const Expr> own = std::span{metric.operands}.first(2), centre = std::span{metric.operands}.last(2);
  if (!is_known(centre[0], target) || !is_known(centre[1], target)) std::swap(own, centre);
  const bool separate = (free_variables(own[0]) | free_variables(own[1])) == only(target.variable);
  if (!separate || !is_known(centre[0], target) || !is_known(centre[1], target)) return std::nullopt;

  const Term reach{radius};
  keyed.index.kind = metric.op == Op::distance ? IndexPlan::Kind::planar : IndexPlan::Kind::great_circle;
  keyed.index.position = {indexed(own[0], target), indexed(own[1], target)};
  keyed.index.reach = std::max(0.0, base::number(reach({})));
  keyed.centre.assign(centre.begin(), centre.end());
  keyed.selectivity += grid_selectivity;
  return keyed;
}

int weakest(const std::vector<ProbePlan>& probes) {
  return probes.empty() ? 0 : std::ranges::min(probes, {}, &ProbePlan::selectivity).selectivity;
}

std::vector<ProbePlan> best_probes(std::span<const Expr> facts, const Target& target, ProbePlan keyed);

/// Probes for each side of an `or`, or none if there would be too many.
std::vector<ProbePlan> either(const Expr& any, const Target& target, const ProbePlan& keyed) {
  std::vector<ProbePlan> probes;
  for (const Expr& side : any.operands) {
    std::vector<Expr> facts;
    add_facts(side, target, facts);
    for (ProbePlan& probe : best_probes(facts, target, keyed)) {
      if (std::ranges::count(probes, probe) == 0) probes.push_back(std::move(probe));
    }
    if (probes.size() > max_probes) return {};
  }
  return probes;
}

std::vector<ProbePlan> best_probes(std::span<const Expr> facts, const Target& target, ProbePlan keyed) {
  for (const Expr& fact : facts) {
    if (!is_key(fact, target)) continue;
    const auto [op, own, known] = orient(fact, target);
    keyed.index.keys.push_back(indexed(own, target));
    keyed.keys.push_back(known);
    keyed.selectivity += key_selectivity;
  }
  std::vector<ProbePlan> best{keyed};
  const auto consider = [&best](std::vector<ProbePlan> probes) {
    if (weakest(probes) > weakest(best)) best = std::move(probes);
  };
  for (ProbePlan& range : ranges(facts, target, keyed)) consider({std::move(range)});
  for (const Expr& fact : facts) {
    if (std::optional<ProbePlan> near = grid(fact, target, keyed)) consider({std::move(*near)});
    if (fact.op == Op::any) consider(either(fact, target, keyed));
  }
  return best;
}

}  // namespace

bool is_key(const Expr& condition, const Target& target) {
  if (condition.op != Op::equal) return false;
  const auto [op, own, known] = orient(condition, target);
  return is_own(own, target) && is_known(known, target);
}

std::vector<ProbePlan> derive_probes(std::span<const Expr> conditions, const Target& target) {
  std::vector<Expr> facts;
  for (const Expr& condition : conditions) add_facts(condition, target, facts);
  return best_probes(facts, target, {});
}

}  // namespace infuse::plan
