#include "plan/router.hpp"

#include <bit>

#include "base/values.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

/// Below this the rest of a `where` is one test, which keeps the recursion shallow.
constexpr std::size_t max_depth = 16;

}  // namespace

Router::Router(std::vector<Route> routes, std::size_t depth) {
  std::map<Expr, std::vector<Route>> by_test;
  std::map<Expr, std::map<Expr, std::vector<Route>>> by_subject;
  for (Route& route : routes) {
    if (route.conditions.empty()) {
      contexts_.push_back(route.context);
    } else if (routes.size() == 1 || depth == max_depth) {
      by_test[connect(Op::all, std::move(route.conditions))].push_back({route.context});
    } else {
      const Expr first = canonical(std::move(route.conditions.front()));  // which puts a constant on the left
      route.conditions.erase(route.conditions.begin());
      const bool selects = first.op == Op::equal && first.operands[0].op == Op::constant;
      (selects ? by_subject[first.operands[1]][first.operands[0]] : by_test[first]).push_back(std::move(route));
    }
  }
  std::map<std::pair<Expr, Expr>, std::vector<Area>> by_point;
  for (auto& [test, passing] : by_test) {
    Router then{std::move(passing), depth + 1};
    if (std::optional<base::Polygon> polygon = test.negated ? std::nullopt : constant_polygon(test)) {
      by_point[{test.operands[0], test.operands[1]}].push_back({std::move(*polygon), std::move(then)});
    } else {
      branches_.push_back({compile_test(test), std::move(then)});
    }
  }
  for (auto& [point, areas] : by_point) maps_.push_back({Term{point.first}, Term{point.second}, std::move(areas)});
  for (auto& [subject, cases] : by_subject) add_switch(subject, std::move(cases), depth);
  is_leaf_ = by_test.empty() && by_subject.empty();
}

void Router::add_switch(const Expr& subject, std::map<Expr, std::vector<Route>>&& cases, std::size_t depth) {
  std::vector<std::vector<Case>> buckets(std::bit_ceil(4 * cases.size()));
  for (auto& [constant, passing] : cases) {
    const std::size_t bucket = base::hash(0, constant.value()) & (buckets.size() - 1);
    buckets[bucket].push_back({Term{constant}, Router{std::move(passing), depth + 1}});
  }
  switches_.push_back({Term{subject}, std::move(buckets)});
}

void Router::route_further(const Scope& scope, std::vector<std::uint32_t>& contexts) const {
  for (const Map& map : maps_) {
    const Value x = map.x(scope), y = map.y(scope);
    if (x.missing() || y.missing()) continue;
    const base::Point point{base::number(x), base::number(y)};
    for (const auto& [polygon, then] : map.areas) {
      if (polygon.contains(point)) then.route(scope, contexts);
    }
  }
  for (const auto& [test, then] : branches_) {
    if (test(scope)) then.route(scope, contexts);
  }
  for (const auto& [subject, buckets] : switches_) {
    const Value value = subject(scope);
    for (const auto& [constant, then] : buckets[base::hash(0, value) & (buckets.size() - 1)]) {
      if (base::equal(value, constant(scope))) then.route(scope, contexts);
    }
  }
}

}  // namespace infuse::plan
