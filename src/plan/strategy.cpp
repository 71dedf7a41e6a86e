#include "plan/strategy.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "expr/externs.hpp"
#include "language/doubt.hpp"
#include "plan/common_subplans.hpp"
#include "plan/shard_key.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::Op;

/// Planning takes time with the cube of this.
constexpr std::size_t max_joined_variables = 24;

/// A join of many variables, clauses or aggregates copies its conditions for each search. One that is no larger than an
/// ordinary rule is always made, and the others share this many operations in a file.
constexpr std::size_t ordinary_variables = 12, ordinary_clauses = 8, ordinary_aggregates = 32, ordinary_size = 10'000,
                      budget_of_file = 1'000'000;

std::vector<std::uint32_t> stand_ins_of(const language::Program& program, Steps steps) {
  std::map<std::tuple<const RecordInfo*, language::Window, Expr>, std::uint32_t> first;
  std::vector<std::uint32_t> stand_ins;
  for (std::uint32_t number = 0; number < program.first_view; ++number) {
    const ContextInfo& info = program.context_infos[number];
    const auto& [where, window] = program.contexts[number];
    const bool alone = info.managed || steps == Steps::change;
    stand_ins.push_back(alone ? number : first.try_emplace({info.record, window, where}, number).first->second);
  }
  while (stand_ins.size() < program.contexts.size())
    stand_ins.push_back(stand_ins[stand_ins.size() - program.first_view] + program.first_view);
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
  const auto is_fed = [&](const QuerySource& source) { return !program.context_infos[source.context].managed; };
  for (const auto& [join, paths] : strategy.clauses) {
    for (const Path& link : paths.links) {
      if (join.searches_from(link.given.front())) judge(link, false);
    }
    for (std::size_t number = 1; number < join.queries.size(); ++number) {
      const Query& block = join.queries[number];
      const bool is_still =
          std::ranges::none_of(block.sources, is_fed) && std::ranges::any_of(join.queries.front().sources, is_fed);
      judge(paths.blocks[number].witness, block.upkeep == Upkeep::searched && !is_still && !join.trigger);
    }
  }
  return guarded ? "" : objection;
}

/// About how many operations its searches come to.
std::size_t size_of_searches(const Join& join) {
  constexpr std::size_t per_hop = 50;
  std::size_t searches = 0, each = per_hop * widest_search(join);
  for (const Query& query : join.queries) {
    searches += query.sources.size();
    for (const Expr& condition : query.conditions) each += size_of(condition);
  }
  return searches * each;
}

/// Returns the objection to a join, if there is one.
std::string choose_joins(Strategy& strategy, const language::Program& program, std::size_t& budget) {
  const Expr& formula = strategy.constraint.formula;
  std::optional<std::vector<Clause>> clauses =
      clauses_of(formula, size_of(formula) > ordinary_size ? ordinary_clauses : max_clauses);
  if (!clauses) return "its violations bind too many different sets of variables; split it at an 'and'";
  std::vector<Join> joins;
  std::size_t width = 0, size = 0, aggregates = 0;
  for (Clause& clause : *clauses) {
    const Join& join = joins.emplace_back(std::move(clause), strategy.constraint, program);
    width = std::max(width, widest_search(join));
    size += size_of_searches(join);
    for (const Query& query : join.queries) aggregates += query.aggregation ? 1 : 0;
  }
  if (width > max_joined_variables)
    return fmt::format("it relates more than {} variables at once", max_joined_variables);
  if ((width > ordinary_variables || joins.size() > ordinary_clauses || aggregates > ordinary_aggregates) &&
      size > ordinary_size) {
    if (size > budget) return "its join would be too large to plan; split it, or relate fewer variables at once";
    budget -= size;
  }
  for (Join& join : joins) {
    choose_shard_key(join, program);
    Paths paths{join};
    strategy.clauses.push_back({std::move(join), std::move(paths)});
  }
  return aggregates > 0 ? "" : objection_to(strategy, program);  // the tree would scan for each aggregate
}

/// A violation over a record type is gone before the next record comes, so no doubt could keep its key failing.
std::set<std::uint32_t> constraints_that_need_doubt(const language::Program& program) {
  std::set<std::uint32_t> numbers;
  for (const language::Alarm& alarm : program.alarms) {
    if (alarm.closes_at_good_record || !is_momentary(program.constraints[alarm.constraint], program))
      numbers.insert(alarm.constraint);
  }

  // A flag tells a test that is unknown from one that is true.
  for (std::uint32_t number = 0; number < program.constraints.size(); ++number) {
    if (program.constraints[number].test) numbers.insert(number);
  }
  return numbers;
}

}  // namespace

language::Constraint Strategies::with_stand_ins(language::Constraint constraint) const {
  for (language::Variable& variable : constraint.variables) variable.context = stand_ins[variable.context];
  return constraint;
}

Strategies::Strategies(const language::Program& program, Steps steps, bool joins)
    : stand_ins(stand_ins_of(program, steps)) {
  std::size_t budget = budget_of_file;
  const auto add = [&](language::Constraint constraint, std::size_t caller) {
    constraint.formula = expr::with_calls_of(caller, std::move(constraint.formula));
    for (Expr& aggregate : constraint.aggregates) aggregate = expr::with_calls_of(caller, std::move(aggregate));
    Strategy strategy{with_stand_ins(with_views(std::move(constraint), program))};
    if (joins) strategy.objection = choose_joins(strategy, program, budget);
    if (!strategy.objection.empty()) strategy.clauses.clear();
    constraints.push_back(std::move(strategy));
  };
  for (const language::Constraint& constraint : program.constraints) add(constraint, constraints.size());
  for (const std::uint32_t number : constraints_that_need_doubt(program)) {
    const language::Constraint& constraint = program.constraints[number];
    for (language::Constraint& doubt : doubt_constraints(constraint, program)) {
      add(std::move(doubt), expr::Externs::repeating_constraint);
      doubts.push_back({number, language::Outline{constraint.formula}.variables});
    }
  }
  share_filters(constraints);
  share_grids(constraints);
}

}  // namespace infuse::plan
