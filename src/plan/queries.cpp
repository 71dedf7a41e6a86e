#include "plan/queries.hpp"

#include <algorithm>
#include <bit>

#include "plan/guards.hpp"

namespace infuse::plan {
namespace {

using language::Expr;
using language::only;
using language::Op;

bool binds(const Expr& formula, std::uint32_t variable) {
  return (formula.op == Op::exists && formula.variable == variable) ||
         std::ranges::any_of(formula.operands, [variable](const Expr& part) { return binds(part, variable); });
}

/// `exists a: p and exists b: q` is one query over a and b, unless a block beside it has a b of its own.
void flatten(Query& block) {
  std::vector<Expr>& conditions = block.conditions;
  for (std::size_t i = 0; i < conditions.size();) {
    const auto binds_it = [variable = conditions[i].variable](const Expr& other) { return binds(other, variable); };
    if (conditions[i].op != Op::exists || conditions[i].negated || std::ranges::count_if(conditions, binds_it) > 1) {
      ++i;
      continue;
    }
    Expr inner = std::move(conditions[i]);
    conditions.erase(conditions.begin() + static_cast<std::ptrdiff_t>(i));
    block.variables |= only(inner.variable);
    std::ranges::move(conjuncts(std::move(inner.operands.front())), std::back_inserter(conditions));
  }
}

class Builder {
 public:
  Builder(Join& join, bool can_lag, const language::Constraint& constraint, const language::Program& program)
      : queries_(join.queries), trigger_(join.trigger), can_lag_(can_lag), constraint_(constraint), program_(program) {}

  void add(Query query) {
    const std::size_t number = queries_.size();
    std::vector<Expr> conditions = std::exchange(query.conditions, {});
    for (const std::uint32_t variable : language::listed(query.variables)) {
      query.sources.push_back({variable, constraint_.variables[variable].context});
    }
    queries_.push_back(std::move(query));
    for (Expr& condition : conditions) {
      extract_blocks(condition, number, queries_[number].witness_raises);
      add_condition(std::move(condition), queries_[number]);
    }
    if (!queries_[number].aggregation) {
      queries_[number].upkeep = upkeep(queries_[number]);
      return;
    }
    Expr term = queries_[number].aggregation->written.operands[1];
    extract_aggregates(term, number);
    queries_[number].aggregation->term = std::move(term);
    choose_grouping(*queries_[number].aggregation, queries_[number].conditions, can_lag_, constraint_, program_);
  }

 private:
  void extract_blocks(Expr& condition, std::size_t parent, bool witness_raises) {
    witness_raises = witness_raises != condition.negated;
    if (condition.is_connective()) {
      for (Expr& operand : condition.operands) extract_blocks(operand, parent, witness_raises);
    } else if (condition.op == Op::exists) {
      Query block{.variables = only(condition.variable),
                  .parent = parent,
                  .outer = free_variables(condition),
                  .witness_raises = witness_raises};
      block.conditions = conjuncts(std::move(condition.operands.front()));
      flatten(block);
      condition = {.op = Op::block,
                   .negated = condition.negated,
                   .index = static_cast<std::uint32_t>(queries_.size()),
                   .operands = language::records_of(block.outer)};
      add(std::move(block));
    } else {
      extract_aggregates(condition, parent);
    }
  }

  void extract_aggregates(Expr& expr, std::size_t parent) {
    if (expr.op != Op::aggregate) {
      for (Expr& operand : expr.operands) extract_aggregates(operand, parent);
      return;
    }
    Query query{.variables = only(expr.variable),
                .conditions = conjuncts(expr.operands[0]),
                .parent = parent,
                .outer = free_variables(expr)};
    Expr summary = summary_of(expr, queries_.size());
    query.aggregation = {std::exchange(expr, std::move(summary))};
    add(std::move(query));
  }

  static void add_condition(Expr condition, Query& query) {
    const language::Variables free = free_variables(condition);
    if (!std::has_single_bit(free) || (free & query.variables) == 0 || !is_plain(condition)) {
      return query.conditions.push_back(std::move(condition));
    }
    const std::uint32_t variable = std::countr_zero(free);
    std::ranges::find(query.sources, variable, &QuerySource::variable)
        ->filter.push_back(canonical(swapped(std::move(condition), variable, 0)));
  }

  [[nodiscard]] Upkeep upkeep(const Query& block) const {
    if (block.sources.size() != 1 || std::ranges::any_of(block.conditions, language::has_subquery))
      return Upkeep::searched;
    const auto shared_by_key = [&](const Expr& condition) {
      return is_key(condition, {block.sources.front().variable, block.outer}) ||
             (free_variables(condition) & block.variables) == 0;
    };
    if (block.conditions.size() <= max_conditions && std::ranges::all_of(block.conditions, shared_by_key))
      return Upkeep::keyed;
    const bool one_owner = std::has_single_bit(block.outer) && (block.outer & queries_.front().variables) != 0;
    const bool owner_stays = !trigger_ || block.outer != only(*trigger_);
    return one_owner && owner_stays ? Upkeep::witnessed : Upkeep::searched;
  }

  std::vector<Query>& queries_;
  std::optional<std::uint32_t> trigger_;
  bool can_lag_;
  const language::Constraint& constraint_;
  const language::Program& program_;
};

/// Whether a drop can change one of its blocks or aggregates while a record is being pushed.
bool is_shaken_in_a_push(const Clause& clause, const language::Constraint& constraint,
                         const language::Program& program) {
  for (std::uint32_t variable = 0; variable < constraint.variables.size(); ++variable) {
    const std::uint32_t context = constraint.variables[variable].context;
    if ((clause.links & only(variable)) == 0 &&
        (context >= program.first_view || program.contexts[context].window.passed))
      return program.drops_others_in_a_push;
  }
  return false;
}

}  // namespace

Join::Join(Clause clause, const language::Constraint& constraint, const language::Program& program) {
  const bool is_steady = !is_shaken_in_a_push(clause, constraint, program);
  for (const std::uint32_t link : language::listed(clause.links)) {
    if (is_steady && program.contexts[constraint.variables[link].context].window.momentary) trigger = link;
  }
  Builder{*this, is_steady, constraint, program}.add(
      {.variables = clause.links, .conditions = std::move(clause.conditions)});
}

Join Join::of_term(const Expr& term, const language::Constraint& constraint, const language::Program& program) {
  Join join;
  join.is_passive = true;
  Builder{join, false, constraint, program}.add(
      {.variables = free_variables(term), .conditions = {operation(Op::missing, Type::boolean, {term})}});
  return join;
}

const QuerySource& Join::source(std::size_t query, std::uint32_t variable) const {
  while ((queries[query].variables & only(variable)) == 0) query = queries[query].parent;
  return *std::ranges::find(queries[query].sources, variable, &QuerySource::variable);
}

}  // namespace infuse::plan
