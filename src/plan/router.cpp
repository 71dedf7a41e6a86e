#include "plan/router.hpp"

#include <bit>

#include "data/values.hpp"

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
  for (auto& [test, passing] : by_test)
    branches_.push_back({compile_test(test), Router{std::move(passing), depth + 1}});
  for (auto& [subject, cases] : by_subject) add_switch(subject, std::move(cases), depth);
}

void Router::add_switch(const Expr& subject, std::map<Expr, std::vector<Route>> cases, std::size_t depth) {
  std::vector<std::vector<Case>> buckets(std::bit_ceil(4 * cases.size()));
  for (auto& [constant, passing] : cases) {
    const std::size_t bucket = data::hash(0, constant.value()) & (buckets.size() - 1);
    buckets[bucket].push_back({Term{constant}, Router{std::move(passing), depth + 1}});
  }
  switches_.push_back({Term{subject}, std::move(buckets)});
}

void Router::route(const Scope& scope, std::vector<std::uint32_t>& contexts) const {
  for (const std::uint32_t context : contexts_) contexts.push_back(context);
  for (const auto& [test, then] : branches_) {
    if (test(scope)) then.route(scope, contexts);
  }
  for (const auto& [subject, buckets] : switches_) {
    const Value value = subject(scope);
    for (const auto& [constant, then] : buckets[data::hash(0, value) & (buckets.size() - 1)]) {
      if (data::equal(value, constant(scope))) then.route(scope, contexts);
    }
  }
}

}  // namespace infuse::plan
