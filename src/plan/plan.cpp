#include "plan/plan.hpp"

#include <fmt/format.h>

#include "plan/meetings.hpp"
#include "plan/unknowns.hpp"
#include "syntax/stack.hpp"

#include "syntax/text.hpp"

namespace infuse::plan {

Plan::Plan(const language::Program& program, Steps steps, bool joins, bool traced) {
  const Strategies strategies{program, steps, joins};
  LayoutBuilder builder{program};
  network = build_network(strategies.constraints, builder);

  std::map<std::set<std::uint32_t>, std::uint32_t> sets;
  for (std::uint32_t number = 0; const auto& [constraint, clauses, objection] : strategies.constraints) {
    std::set<std::uint32_t> contexts;
    for (const language::Variable& variable : constraint.variables) contexts.insert(variable.context);
    const auto [set, is_new] = sets.try_emplace(contexts, sets.size());
    if (is_new) context_sets.emplace_back(contexts.begin(), contexts.end());
    context_set_of.push_back(set->second);
    outcome_of.push_back(constraint.test ? std::optional{constraint.test->outcome} : std::nullopt);
    if (number < program.constraints.size()) {
      count_unknowns(constraint, number, program, builder);
      required.push_back(required_values(strategies.with_stand_ins(program.constraints[number]), program, builder));
    }
    ++number;
  }
  doubts = strategies.doubts;
  std::vector<std::uint32_t> joined_in_turn;
  for (std::uint32_t number = 0; number < strategies.constraints.size(); ++number) {
    const language::Constraint& constraint = strategies.constraints[number].constraint;
    const bool is_joined = !strategies.constraints[number].clauses.empty();
    const auto place_in_turn = static_cast<std::uint32_t>(in_turn.size());
    const std::optional<std::uint32_t> clock_reader = constraint.reads_clock() ? std::optional{number} : std::nullopt;
    if (is_joined) {
      if (clock_reader) {
        in_turn.push_back(
            {build_network_in_turn(strategies.constraints, {&number, 1}, builder, place_in_turn), clock_reader});
      } else if (constraint.is_checked_in_turn()) {
        joined_in_turn.push_back(number);
      }
      continue;
    }

    const bool is_in_turn = constraint.is_checked_in_turn();
    for (const std::uint32_t context : context_sets[context_set_of[number]]) {
      builder.subscribe({context}, is_in_turn ? Subscriber{Subscriber::Kind::resolver, place_in_turn, context}
                                              : Subscriber{Subscriber::Kind::tree,
                                                           static_cast<std::uint32_t>(trees.size()), context});
    }
    const bool has_alarm = number >= program.constraints.size() ||
                           std::ranges::count(program.alarms, number, &language::Alarm::constraint) > 0;
    Tree tree{number, Shape{constraint}, has_alarm || is_in_turn};
    if (is_in_turn) {
      in_turn.push_back({std::move(tree), clock_reader});
    } else {
      trees.push_back(std::move(tree));
    }
  }
  if (!joined_in_turn.empty()) {
    in_turn.push_back({build_network_in_turn(strategies.constraints, joined_in_turn, builder,
                                             static_cast<std::uint32_t>(in_turn.size()))});
  }

  message_network = build_message_network(program, strategies, builder, alarms);
  for (std::uint32_t context = 0; traced && context < program.contexts.size(); ++context)
    builder.subscribe({strategies.stand_ins[context]}, {Subscriber::Kind::trace, 0, context});
  layouts = std::move(builder).finish(strategies.stand_ins, steps);
  for (ElementLayout& layout : layouts.types) layout.traced = traced;
  for (const language::Alarm& alarm : program.alarms) {
    for (const language::Variable& variable : alarm.variables) {
      if (alarm.closes_at_good_record && program.contexts[variable.context].window.momentary)
        layouts.types[program.type_of(variable.context)].traced = true;
    }
  }
  add_meetings(program, layouts);

  if (!joins || traced || steps != Steps::record) return;
  auto in_columns = plan_columns(program, strategies);
  if (auto* const found = std::get_if<ColumnPlan>(&in_columns)) columns = std::move(*found);
}

const Plan& Plans::get(Steps steps, Engine engine, bool traced) const {
  if (steps == Steps::change && (program.has_verdicts() || program.reads_clock()))
    throw UsageError(
        "'check', 'around', 'next', 'now', 'resolve', 'hold' and 'passed' need a step for each record, and not for "
        "each change");
  if (steps == Steps::change && program.declared_contexts < program.contexts.size()) {
    throw UsageError(syntax::printable(fmt::format(
        "a variable ranges over the record type {}, which needs a step for each record, and not for each change",
        program.context_infos[program.declared_contexts].name)));
  }
  const bool joins = engine == Engine::automatic;
  const std::scoped_lock lock{mutex_};
  std::unique_ptr<const Plan>& plan = plans_.at((traced ? 4 : 0) + (steps == Steps::record ? 0 : 2) + (joins ? 0 : 1));
  if (!plan) syntax::with_deep_stack([&] { plan = std::make_unique<const Plan>(program, steps, joins, traced); });
  return *plan;
}

const reason::Reasons& Plans::reasons(std::size_t constraint) const {
  const std::scoped_lock lock{mutex_};
  std::unique_ptr<const reason::Reasons>& reasons = reasons_[constraint];
  if (!reasons)
    syntax::with_deep_stack(
        [&] { reasons = std::make_unique<const reason::Reasons>(program.constraints[constraint], program); });
  return *reasons;
}

}  // namespace infuse::plan
