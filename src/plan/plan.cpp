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
  for (const std::uint32_t number : unjoined) {
    const language::Constraint& constraint = strategies.constraints[number].constraint;
    const bool is_resolved = constraint.resolution.has_value();
    std::vector<Tree>& own = is_resolved ? resolved_trees : trees;
    const Subscriber::Kind kind = is_resolved ? Subscriber::Kind::resolver : Subscriber::Kind::tree;
    for (const std::uint32_t context : context_sets[context_set_of[number]])
      builder.subscribe({context}, {kind, static_cast<std::uint32_t>(own.size()), context});
    const bool has_alarm = number >= program.constraints.size() ||
                           std::ranges::count(program.alarms, number, &language::Alarm::constraint) > 0;
    own.push_back({number, Shape{constraint}, has_alarm || is_resolved});
  }
  resolved_network =
      build_resolved_network(strategies.constraints, builder, static_cast<std::uint32_t>(resolved_trees.size()));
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
}

const Plan& Plans::get(Steps steps, Engine engine, bool traced) const {
  if (steps == Steps::change && program.has_verdicts())
    throw UsageError("'resolve', 'hold' and 'passed' need a step for each record, and not for each change");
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
