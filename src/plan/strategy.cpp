#include "plan/strategy.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "expr/externs.hpp"
#include "expr/threshold.hpp"
#include "plan/split.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

/// Planning takes time with the cube of this.
constexpr std::size_t max_joined_variables = 24;

/// So many thresholds on one term would make too many indexes that are nearly alike.
constexpr std::size_t crowded_family = 8;

std::vector<std::uint32_t> stand_ins_of(const language::Program& program, Steps steps) {
  std::map<std::tuple<const RecordInfo*, language::Window, Expr>, std::uint32_t> first;
  std::vector<std::uint32_t> stand_ins;
  for (std::uint32_t number = 0; number < program.contexts.size(); ++number) {
    const ContextInfo& info = program.context_infos[number];
    const auto& [where, window] = program.contexts[number];
    const bool alone = info.managed || steps == Steps::change;
    stand_ins.push_back(alone ? number : first.try_emplace({info.record, window, where}, number).first->second);
  }
  return stand_ins;
}

/// The most that one search binds: those of a block and of all around it.
std::size_t widest_search(const Join& join) {
  std::vector<std::size_t> widths;
  widths.reserve(join.queries.size());
  for (const Query& query : join.queries)
    widths.push_back(query.sources.size() + (widths.empty() ? 0 : widths[query.parent]));
  return std::ranges::max(widths);
}

/// Where nothing at all is guarded, the runtime tree can be quicker: it shares a scan between threads, and remembers
/// what a join would scan for again.
std::string objection_to(const Strategy& strategy, const language::Program& program) {
  bool guarded = false;
  std::string objection;
  const auto judge = [&](const Path& path, bool repeated) {
    for (const Hop& hop : path.hops) {
      guarded |= hop.is_guarded();
      const std::string& name = strategy.constraint.variables[hop.variable].name;
      if (!objection.empty()) continue;
      if (std::ranges::any_of(path.hops.back().conditions, [](const Expr& test) { return contains(test, Op::call); })) {
        objection = fmt::format("no guard narrows down {} before an extern predicate is called", name);
      } else if (repeated) {
        objection =
            fmt::format("no guard narrows down {}, and a join would repeat its scan for a nested quantifier", name);
      }
    }
  };
  const auto is_fed = [&](const Source& source) { return !program.context_infos[source.context].managed; };
  for (const auto& [join, paths] : strategy.clauses) {
    for (const Path& link : paths.links) judge(link, false);
    for (std::size_t number = 1; number < join.queries.size(); ++number) {
      const Query& block = join.queries[number];
      const bool is_still =
          std::ranges::none_of(block.sources, is_fed) && std::ranges::any_of(join.queries.front().sources, is_fed);
      judge(paths.blocks[number].witness, block.upkeep == Upkeep::searched && !is_still);
    }
  }
  return guarded ? "" : objection;
}

void choose_joins(Strategy& strategy, const language::Program& program) {
  std::optional<std::vector<Clause>> clauses = clauses_of(strategy.constraint.formula);
  if (!clauses) strategy.objection = "its violations bind too many different sets of variables; split it at an 'and'";
  for (std::size_t i = 0; clauses && i < clauses->size() && strategy.objection.empty(); ++i) {
    Join join{std::move((*clauses)[i]), strategy.constraint};
    if (widest_search(join) > max_joined_variables) {
      strategy.objection = fmt::format("it relates more than {} variables at once", max_joined_variables);
      break;
    }
    choose_split(join, program);
    Paths paths{join};
    strategy.clauses.push_back({std::move(join), std::move(paths)});
  }
  if (strategy.objection.empty()) strategy.objection = objection_to(strategy, program);
  if (!strategy.objection.empty()) strategy.clauses.clear();
}

/// Joins that filter one context by many thresholds on one term all take the weakest, and so share an index. Each then
/// tests its own threshold on what that finds.
void share_filters(std::vector<Strategy>& strategies) {
  std::vector<JoinedClause*> joins;
  for (Strategy& strategy : strategies) {
    for (JoinedClause& clause : strategy.clauses) {
      if (clause.join.queries.size() == 1 && clause.paths.links.size() > 1) joins.push_back(&clause);
    }
  }
  std::map<std::uint32_t, expr::Families> by_context;
  for (const JoinedClause* clause : joins) {
    for (const Source& source : clause->join.queries.front().sources) {
      for (const Expr& condition : source.filter) by_context[source.context].add(condition);
    }
  }
  for (JoinedClause* clause : joins) {
    Query& query = clause->join.queries.front();
    const std::size_t before = query.conditions.size();
    for (Source& source : query.sources) {
      for (Expr& condition : source.filter) {
        const Expr& weakest = by_context[source.context].weakest(condition, crowded_family);
        if (&weakest != &condition)
          query.conditions.push_back(swapped(std::exchange(condition, weakest), 0, source.variable));
      }
    }
    if (query.conditions.size() > before) clause->paths = Paths{clause->join};
  }
}

}  // namespace

Strategies::Strategies(const language::Program& program, Steps steps, bool joins)
    : stand_ins(stand_ins_of(program, steps)) {
  for (const auto& [formula, variables] : program.constraints) {
    Strategy strategy{{expr::with_calls_of(constraints.size(), formula), variables}};
    for (language::Variable& variable : strategy.constraint.variables) variable.context = stand_ins[variable.context];
    if (joins) choose_joins(strategy, program);
    constraints.push_back(std::move(strategy));
  }
  share_filters(constraints);
}

}  // namespace infuse::plan
