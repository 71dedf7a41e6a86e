#include "expr/condition_trie.hpp"

namespace infuse::expr {
namespace {

using language::Expr;
using language::Op;
using Route = ConditionTrie::Route;

/// Fewer comparisons of one term than this are quicker one by one.
constexpr std::size_t min_table_size = 4;

/// `x < 1 or x > 9` as two routes, so that each side can join its family.
void split_at_range(Route route, std::vector<Route>& routes) {
  const auto is_range = [](const Expr& condition) {
    const auto is_threshold = [](const Expr& side) { return Threshold::of(side).has_value(); };
    return condition.op == Op::any && !condition.negated && condition.operands.size() <= 8 &&
           std::ranges::all_of(condition.operands, is_threshold);
  };
  const auto range = std::ranges::find_if(route.conditions, is_range);
  if (range == route.conditions.end() || !std::ranges::all_of(route.conditions, language::is_plain)) {
    return routes.push_back(std::move(route));
  }
  for (const Expr& side : Expr{*range}.operands) {
    *range = side;
    routes.push_back(route);
  }
}

/// Each with its conditions in the order of testing: the cheap ones first, and of those the most widely shared.
std::vector<Route> in_testing_order(std::vector<Route> given) {
  std::vector<Route> routes;
  for (Route& route : given) {
    for (Expr& condition : route.conditions) {
      if (is_plain(condition)) condition = canonical(std::move(condition));
    }
    split_at_range(std::move(route), routes);
  }
  std::map<Expr, std::ptrdiff_t> uses;
  for (const Route& route : routes) {
    for (const Expr& condition : route.conditions) ++uses[condition];
  }
  for (auto& [exit, conditions, likely] : routes) {
    std::multimap<std::pair<int, std::ptrdiff_t>, Expr> ranked;
    for (Expr& condition : likely) ranked.emplace(std::pair{1, 0}, canonical(std::move(condition)));
    for (Expr& condition : conditions) {
      const int cost = contains(condition, Op::call) ? 3 : has_subquery(condition) ? 2 : 0;
      const std::pair rank{cost, cost == 0 ? -uses[condition] : 0};
      ranked.emplace(rank, std::move(condition));
    }
    conditions.clear();
    for (auto& [rank, condition] : ranked) conditions.push_back(std::move(condition));
  }
  return routes;
}

}  // namespace

ConditionTrie::ConditionTrie(std::vector<Route> routes) : ConditionTrie(in_testing_order(std::move(routes)), 0) {}

ConditionTrie::ConditionTrie(std::vector<Route>&& routes, std::size_t depth) {
  Routes by_test;
  for (auto& [exit, conditions, likely] : routes) {
    if (conditions.empty()) {
      exits_.push_back(exit);
    } else if (depth == max_depth) {
      by_test[connect(Op::all, std::move(conditions))].push_back({exit});
    } else {
      std::vector<Route>& passing = by_test[conditions.front()];
      conditions.erase(conditions.begin());
      passing.push_back({exit, std::move(conditions)});
    }
  }
  const auto add_branch = [&](const Expr& test, std::vector<Route>& passing) {
    branches_.push_back({compile_test(test), ConditionTrie{std::move(passing), depth + 1}});
  };
  std::map<Threshold::Family, Routes> families;
  for (auto& [test, passing] : by_test) {
    if (const std::optional<Threshold> threshold = Threshold::of(test, true)) {
      families[threshold->family()][test] = std::move(passing);
    } else {
      add_branch(test, passing);
    }
  }
  for (auto& [family, members] : families) {
    if (members.size() >= min_table_size) {
      add_table(family, std::move(members), depth);
    } else {
      for (auto& [test, passing] : members) add_branch(test, passing);
    }
  }
  only_branches_ = exits_.empty() && !has_tables_;
}

void ConditionTrie::add_table(const Threshold::Family& family, Routes&& members, std::size_t depth) {
  has_tables_ = true;
  const auto& [subject, op] = family;
  std::vector<Case> cases;
  for (auto& [test, passing] : members) {
    cases.push_back({Threshold::of(test, true)->limit, ConditionTrie{std::move(passing), depth + 1}});
  }
  if (op == Op::equal) {
    std::vector<std::vector<Case>> buckets(std::bit_ceil(4 * cases.size()));
    for (Case& one : cases)
      buckets[base::hash(0, one.constant.constant()) & (buckets.size() - 1)].push_back(std::move(one));
    return switches_.push_back({Term{subject}, std::move(buckets)});
  }
  const auto passes = is_at_most(op) ? std::partial_ordering::less : std::partial_ordering::greater;
  std::ranges::sort(cases, [passes](const Case& a, const Case& b) {
    return base::compare(b.constant.constant(), a.constant.constant()) == passes;
  });
  ladders_.push_back({Term{subject}, passes, op == Op::less || op == Op::greater, std::move(cases)});
}

}  // namespace infuse::expr
