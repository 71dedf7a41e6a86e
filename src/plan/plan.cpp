#include "plan/plan.hpp"

#include <fmt/format.h>

#include <infuse/detail/text.hpp>

#include "plan/meetings.hpp"
#include "plan/unknowns.hpp"
#include "syntax/stack.hpp"

namespace infuse::plan {

Plan::Plan(const language::Program& program, Steps steps, bool joins, bool traced) {
  const Strategies strategies{program, steps, joins};
  LayoutBuilder builder{program};
  network = build_network(strategies.constraints, builder);

  std::map<std::set<std::uint32_t>, std::uint32_t> sets;
  std::vector<std::uint32_t> unjoined;
  for (std::uint32_t number = 0; const auto& [constraint, clauses, objection] : strategies.constraints) {
    std::set<std::uint32_t> contexts;
    for (const language::Variable& variable : constraint.variables) contexts.insert(variable.context);
    const auto [set, is_new] = sets.try_emplace(contexts, sets.size());
    if (is_new) context_sets.emplace_back(contexts.begin(), contexts.end());
    context_set_of.push_back(set->second);
    if (clauses.empty()) unjoined.push_back(number);
    if (number < program.constraints.size()) {
      count_unknowns(constraint, number, program, builder);
      required.push_back(required_values(strategies.with_stand_ins(program.constraints[number]), program, builder));
    }
    ++number;
  }
  doubts = strategies.doubts;
  const auto is_unresolved = [&](std::uint32_t number) {
    return !strategies.constraints[number].constraint.resolution;
  };
  unresolved_trees = unjoined.size() - std::ranges::stable_partition(unjoined, is_unresolved).size();
  for (const std::uint32_t number : unjoined) {
    for (const std::uint32_t context : context_sets[context_set_of[number]])
      builder.add_reader({context}, {Subscriber::Kind::tree, static_cast<std::uint32_t>(trees.size()), context});
    const bool has_alarm = number >= program.constraints.size() ||
                           std::ranges::count(program.alarms, number, &language::Alarm::constraint) > 0;
    trees.push_back({number, Shape{strategies.constraints[number].constraint}, has_alarm || !is_unresolved(number)});
  }
  const auto referee = static_cast<std::uint32_t>(trees.size()), message_aggregates = referee + 1;
  resolved = build_network(strategies.constraints, builder, referee);
  message_network = build_message_network(program, strategies, message_aggregates, builder, alarms);
  for (std::uint32_t context = 0; traced && context < program.contexts.size(); ++context)
    builder.add_reader({strategies.stand_ins[context]}, {Subscriber::Kind::tree, message_aggregates + 1, context});
  layouts = std::move(builder).finish(strategies.stand_ins, steps);
  for (ElementLayout& layout : layouts.types) layout.traced = traced;
  for (const language::Alarm& alarm : program.alarms) {
    for (const language::Variable& variable : alarm.variables) {
      if (alarm.closes_at_good_record && program.contexts[variable.context].window.momentary)
        layouts.types[program.type_of(variable.context)].traced = true;
    }
  }
  add_meetings(program, layouts);
}

const Plan& Plans::get(Steps steps, Engine engine, bool traced) const {
  if (steps == Steps::change && program.has_verdicts())
    throw UsageError("'resolve', 'hold' and 'passed' need a step for each record, and not for each change");
  if (steps == Steps::change && program.declared_contexts < program.contexts.size()) {
    throw UsageError(detail::printable(fmt::format(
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
