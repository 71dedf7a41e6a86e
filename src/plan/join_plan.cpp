#include "plan/join_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "plan/clauses.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::only;
using language::Op;
using language::Variables;
using Upkeep = BlockPlan::Upkeep;

/// Planning takes time with the cube of this.
constexpr std::size_t max_join_variables = 12;

std::vector<std::uint32_t> listed(Variables set) {
  std::vector<std::uint32_t> list;
  for (; set != 0; set &= set - 1) list.push_back(std::countr_zero(set));
  return list;
}

/// It depends on the bound elements alone, and is cheap.
bool is_plain(const Expr& condition) { return !is_quantified(condition) && !contains(condition, Op::call); }

/// All the conditions, with those first that are cheap and likely to fail. A key nearly always holds, having been
/// probed.
Expr in_testing_order(std::vector<Expr> conditions, const Target& probed = {}) {
  std::ranges::stable_sort(conditions, {}, [&](const Expr& condition) {
    return contains(condition, Op::call) ? 3 : is_quantified(condition) ? 2 : is_key(condition, probed) ? 1 : 0;
  });
  if (conditions.size() == 1) return std::move(conditions.front());
  return operation(Op::all, Type::boolean, std::move(conditions));
}

/// The clause, or one of its blocks: some variables, and the conditions on them.
struct Query {
  Variables variables = 0;
  std::vector<Expr> conditions;
  std::size_t parent = 0;
};

class Planner {
 public:
  Planner(const language::Constraint& constraint, const language::Program& program)
      : constraint_(constraint), program_(program), filters_(constraint.variables.size()) {}

  JoinPlan plan(Clause clause) && {
    add_query({clause.links, std::move(clause.conditions)});
    const Query& root = queries_.front();
    for (const std::uint32_t link : listed(root.variables)) {
      plan_.links.push_back(variable(link, search(only(link), root.variables, root.conditions)));
    }
    for (std::size_t number = 1; number < queries_.size(); ++number) add_block(number);
    plan_.violated = in_testing_order(root.conditions);
    plan_.symmetric = is_symmetric();
    return std::move(plan_);
  }

 private:
  void add_query(Query query) {
    // `exists a: p and exists b: q` is one query over a and b.
    for (std::size_t i = 0; !queries_.empty() && i < query.conditions.size();) {
      if (query.conditions[i].op != Op::exists || query.conditions[i].negated) {
        ++i;
        continue;
      }
      Expr inner = std::move(query.conditions[i]);
      query.conditions.erase(query.conditions.begin() + static_cast<std::ptrdiff_t>(i));
      query.variables |= only(inner.variable);
      std::ranges::move(conjuncts(std::move(inner.operands.front())), std::back_inserter(query.conditions));
    }
    const std::size_t number = queries_.size();
    queries_.push_back({query.variables, {}, query.parent});
    for (Expr& condition : query.conditions) {
      const Variables free = free_variables(condition);
      if (std::has_single_bit(free) && (free & query.variables) != 0 && is_plain(condition)) {
        filters_[std::countr_zero(free)].push_back(swapped(std::move(condition), std::countr_zero(free), 0));
      } else {
        number_blocks(condition, number);
        queries_[number].conditions.push_back(std::move(condition));
      }
    }
  }

  void number_blocks(Expr& condition, std::size_t parent) {
    if (condition.op == Op::exists) {
      condition.index = static_cast<std::uint32_t>(queries_.size() - 1);
      add_query({only(condition.variable), conjuncts(condition.operands.front()), parent});
    } else if (condition.is_connective()) {
      for (Expr& operand : condition.operands) number_blocks(operand, parent);
    }
  }

  void add_block(std::size_t number) {
    const Query& query = queries_[number];
    Variables outer = 0;
    for (const Expr& condition : query.conditions) outer |= free_variables(condition) & ~query.variables;
    BlockPlan block{upkeep(query, outer), listed(query.variables), search(outer, query.variables, query.conditions)};
    if (block.upkeep == Upkeep::witnessed) {
      block.owner = std::countr_zero(outer);
      block.owners = search(query.variables, outer, query.conditions);
    }
    for (const std::uint32_t own : block.variables) {
      const bool witnessed = block.upkeep == Upkeep::witnessed;
      plan_.block_variables.push_back(variable(own, witnessed ? ripple(block.owner, 0) : ripple(own, number)));
      plan_.block_variables.back().block = static_cast<std::uint32_t>(number - 1);
    }
    plan_.blocks.push_back(std::move(block));
  }

  [[nodiscard]] Upkeep upkeep(const Query& block, Variables outer) const {
    if (!std::has_single_bit(block.variables) || std::ranges::any_of(block.conditions, language::is_quantified)) {
      return Upkeep::searched;
    }
    const Target own = target(std::countr_zero(block.variables), outer);
    const auto shared_by_key = [&](const Expr& condition) {
      return is_key(condition, own) || (free_variables(condition) & block.variables) == 0;
    };
    if (block.conditions.size() <= max_conditions && std::ranges::all_of(block.conditions, shared_by_key))
      return Upkeep::keyed;
    const bool one_owner = std::has_single_bit(outer) && (outer & queries_.front().variables) != 0;
    return one_owner ? Upkeep::witnessed : Upkeep::searched;
  }

  /// A block can only change for bindings that pass the plain conditions of every query from it up to the clause.
  [[nodiscard]] SearchPlan ripple(std::uint32_t changed, std::size_t number) const {
    Variables variables = 0;
    std::vector<Expr> conditions;
    for (;; number = queries_[number].parent) {
      variables |= queries_[number].variables;
      std::ranges::copy_if(queries_[number].conditions, std::back_inserter(conditions), is_plain);
      if (number == 0) return search(only(changed), variables, std::move(conditions));
    }
  }

  /// Greedy: next comes the variable with the best guards. A condition is tested as soon as its variables are bound,
  /// but an extern predicate only on the final candidates.
  [[nodiscard]] SearchPlan search(Variables bound, Variables wanted, std::vector<Expr> conditions) const {
    const auto take_ready = [&](const Target& probed) {
      const auto ready = std::ranges::stable_partition(conditions, [&](const Expr& condition) {
        return (free_variables(condition) & ~bound) != 0 || ((wanted & ~bound) != 0 && contains(condition, Op::call));
      });
      Expr test = in_testing_order({std::move_iterator{ready.begin()}, std::move_iterator{ready.end()}}, probed);
      conditions.erase(ready.begin(), ready.end());
      return test;
    };
    SearchPlan search{take_ready({})};
    while ((wanted & ~bound) != 0) {
      StagePlan best;
      for (const std::uint32_t candidate : listed(wanted & ~bound)) {
        std::vector<ProbePlan> probes = derive_probes(conditions, target(candidate, bound));
        if (best.probes.empty() || probes.front().selectivity > best.probes.front().selectivity) {
          best = {candidate, std::move(probes)};
        }
      }
      const Target probed = target(best.variable, bound);
      bound |= only(best.variable);
      best.residual = take_ready(probed);
      search.stages.push_back(std::move(best));
    }
    return search;
  }

  [[nodiscard]] bool is_symmetric() const {
    if (plan_.links.size() != 2 || !plan_.blocks.empty() || contains(plan_.violated, Op::call)) return false;
    const VariablePlan &a = plan_.links[0], &b = plan_.links[1];
    return a.context == b.context && a.filter == b.filter &&
           canonical(plan_.violated) == canonical(swapped(plan_.violated, a.variable, b.variable));
  }

  [[nodiscard]] VariablePlan variable(std::uint32_t number, SearchPlan search) const {
    return {number, constraint_.variables[number].context, in_testing_order(filters_[number]), std::move(search)};
  }

  [[nodiscard]] Target target(std::uint32_t variable, Variables bound) const {
    const RecordInfo& record = *program_.context_infos[constraint_.variables[variable].context].record;
    return {variable, bound, language::time_field(record)};
  }

  const language::Constraint& constraint_;
  const language::Program& program_;
  std::vector<Query> queries_;  // the clause, then block 0, block 1...
  std::vector<std::vector<Expr>> filters_;
  JoinPlan plan_;
};

const StagePlan* first_scan(const SearchPlan& search) {
  const auto stage = std::ranges::find_if(search.stages, &StagePlan::scans);
  return stage == search.stages.end() ? nullptr : &*stage;
}

/// A scan is no slower than the runtime tree, unless it must be repeated or could be shared between threads.
std::optional<NoJoin> objection(const JoinPlan& plan, const language::Constraint& constraint) {
  std::optional<NoJoin> found;
  const auto judge = [&](const SearchPlan& search, bool repeated) {
    const StagePlan* scan = first_scan(search);
    if (!scan || found) return;
    const std::string& name = constraint.variables[scan->variable].name;
    if (contains(search.stages.back().residual, Op::call)) {
      found = NoJoin{fmt::format("no guard narrows down {} before an extern predicate is called", name)};
    } else if (repeated) {
      found = NoJoin{
          fmt::format("no guard narrows down {}, and a join would repeat its scan for a nested quantifier", name)};
    }
  };
  const auto searched = [&](const BlockPlan& block) { return block.upkeep == Upkeep::searched; };
  for (const VariablePlan& link : plan.links) judge(link.search, false);
  for (const BlockPlan& block : plan.blocks) judge(block.witness, searched(block));
  for (const VariablePlan& own : plan.block_variables) judge(own.search, searched(plan.blocks[own.block]));
  return found;
}

}  // namespace

std::variant<std::vector<JoinPlan>, NoJoin> plan_joins(const language::Constraint& constraint,
                                                       const language::Program& program) {
  if (constraint.variables.size() > max_join_variables) {
    return NoJoin{fmt::format("it has more than {} variables", max_join_variables)};
  }
  std::optional<std::vector<Clause>> clauses = clauses_of(constraint.formula);
  if (!clauses) return NoJoin{"its violations bind too many different sets of variables; split it at an 'and'"};
  std::vector<JoinPlan> plans;
  for (Clause& clause : *clauses) {
    plans.push_back(Planner{constraint, program}.plan(std::move(clause)));
    if (std::optional<NoJoin> reason = objection(plans.back(), constraint)) return std::move(*reason);
  }
  return plans;
}

}  // namespace infuse::plan
