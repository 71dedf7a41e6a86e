#include "plan/common_subplans.hpp"

#include <map>
#include <set>

#include "expr/threshold.hpp"

namespace infuse::plan {
namespace {

using language::Expr;

/// Fewer thresholds on one term than this are better off with an index each.
constexpr std::size_t large_family = 8;

/// A link variable's context, its filter less the constants of thresholds, and its first guards.
using Likeness =
    std::tuple<std::uint32_t, std::set<Expr>, std::set<expr::Threshold::Family>, std::vector<expr::KeyPlan>>;

std::vector<Likeness> likeness(const JoinedClause& clause) {
  std::vector<Likeness> all;
  for (const QuerySource& source : clause.join.queries.front().sources) {
    const Path& path = clause.paths.links[all.size()];
    auto& [context, filter, families, guards] = all.emplace_back();
    context = source.context;
    for (const Expr& condition : source.filter) {
      const std::optional<expr::Threshold> threshold = expr::Threshold::of(condition);
      if (threshold) {
        families.insert(threshold->family());
      } else {
        filter.insert(condition);
      }
    }
    for (const Guard& guard : path.hops.front().guards) guards.push_back(guard.own);
  }
  return all;
}

void share_filter(const std::vector<JoinedClause*>& alike, std::size_t link) {
  expr::Families families;
  for (const JoinedClause* clause : alike) {
    for (const Expr& condition : clause->join.queries.front().sources[link].filter) families.add(condition);
  }
  for (JoinedClause* clause : alike) {
    Query& query = clause->join.queries.front();
    for (QuerySource& source = query.sources[link]; Expr & condition : source.filter) {
      const Expr& weakest = families.weakest(condition, large_family);
      if (&weakest != &condition)
        query.conditions.push_back(swapped(std::exchange(condition, weakest), 0, source.variable));
    }
  }
}

void for_each_guard(JoinedClause& clause, const auto& visit) {
  const auto in_path = [&](Path& path) {
    for (Hop& hop : path.hops) std::ranges::for_each(hop.guards, visit);
  };
  std::ranges::for_each(clause.paths.links, in_path);
  for (auto& [witness, owners, delta_queries] : clause.paths.blocks) {
    in_path(witness);
    in_path(owners);
    std::ranges::for_each(delta_queries, in_path);
  }
}

}  // namespace

void share_filters(std::span<Strategy> strategies) {
  std::map<std::vector<Likeness>, std::vector<JoinedClause*>> kinds;
  for (Strategy& strategy : strategies) {
    for (JoinedClause& clause : strategy.clauses) {
      if (clause.join.queries.size() == 1 && clause.paths.links.size() > 1) kinds[likeness(clause)].push_back(&clause);
    }
  }
  for (const auto& [links, alike] : kinds) {
    if (alike.size() < large_family) continue;
    for (std::size_t link = 0; link < links.size(); ++link) share_filter(alike, link);
    for (JoinedClause* clause : alike) clause->paths = Paths{clause->join};
  }
}

void share_grids(std::span<Strategy> strategies) {
  std::map<expr::KeyPlan, std::multimap<double, Guard*, std::greater<>>> kinds;
  for (Strategy& strategy : strategies) {
    for (JoinedClause& clause : strategy.clauses) {
      for_each_guard(clause, [&kinds](Guard& guard) {
        const auto& [terms, metric, point, reach] = guard.own;
        if (guard.has_grid()) kinds[{terms, metric, point}].emplace(reach, &guard);
      });
    }
  }
  for (const auto& [kind, guards] : kinds) {
    for (double shared = guards.begin()->first; const auto& [reach, guard] : guards) {
      if (2 * reach < shared) shared = reach;
      guard->own.reach = guard->known.reach = shared;
    }
  }
}

}  // namespace infuse::plan
