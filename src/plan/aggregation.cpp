#include "plan/aggregation.hpp"

#include <algorithm>

#include "plan/guards.hpp"

namespace infuse::plan {

using language::Expr;
using language::only;
using language::Op;

bool covers_per(std::span<const Expr> key, const language::Window& window) {
  return std::ranges::all_of(window.per, [key](std::uint32_t field) {
    return std::ranges::any_of(key, [field](const Expr& term) { return term.op == Op::field && term.index == field; });
  });
}

void choose_grouping(Aggregation& aggregation, std::span<const Expr> conditions, bool can_lag,
                     const language::Constraint& constraint, const language::Program& program) {
  const Target target{aggregation.written.variable, free_variables(aggregation.written)};
  const auto window = [&](std::uint32_t variable) -> const language::Window& {
    return program.contexts[constraint.variables[variable].context].window;
  };
  const auto give_up = [&aggregation](const Expr& obstacle) { aggregation.obstacle = obstacle; };
  if (!is_plain(aggregation.term) || (free_variables(aggregation.term) & target.bound) != 0)
    return give_up(aggregation.term);

  Grouping grouping;
  std::vector<Expr> keys;
  for (const Expr& condition : conditions) {
    if ((free_variables(condition) & only(target.variable)) == 0) {
      grouping.mark_words.push_back(condition);
    } else if (is_key(condition, target) && keys.size() < max_conditions) {
      keys.push_back(condition);
    } else if (condition.op == Op::unequal && condition.operands[0].op == Op::record) {
      const std::uint32_t other = condition.operands[0].variable ^ condition.operands[1].variable ^ target.variable;
      if (can_lag && window(other).momentary && !window(other).looks_ahead) {
        grouping.lags = true;
      } else {
        grouping.left_out.push_back(other);
      }
    } else {
      return give_up(condition);
    }
  }
  Guard guard = derive_guards(keys, target).front();
  grouping.own_key = std::move(guard.own.terms);
  grouping.known_key = std::move(guard.known.terms);
  // Where a test of `now` changes, any element may leave and come back.
  const bool oldest_leave_first = !constraint.reads_clock() &&
                                  !program.context_infos[constraint.variables[target.variable].context].managed &&
                                  !window(target.variable).passed &&
                                  covers_per(grouping.own_key, window(target.variable)) && grouping.left_out.empty();
  grouping.method = aggregate::method_for(aggregation.written.kind(), oldest_leave_first);
  aggregation.grouping = std::move(grouping);
}

}  // namespace infuse::plan
