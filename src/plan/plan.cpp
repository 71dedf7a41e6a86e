#include "plan/plan.hpp"

#include <fmt/format.h>

#include <infuse/detail/text.hpp>

#include "plan/unknowns.hpp"
#include "syntax/stack.hpp"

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
    if (clauses.empty()) {
      for (const std::uint32_t context : contexts) {
        builder.add_reader({context}, {Reader::Kind::tree, static_cast<std::uint32_t>(trees.size()), context});
      }
      trees.push_back(
          {number, Shape{constraint}, std::ranges::count(program.alarms, number, &language::Alarm::constraint) > 0});
    }
    count_unknowns(constraint, number++, program, builder);
  }
  const auto narrator = static_cast<std::uint32_t>(trees.size());
  narration = build_narration(program, strategies, narrator, builder, alarms);
  for (std::uint32_t context = 0; traced && context < program.contexts.size(); ++context)
    builder.add_reader({strategies.stand_ins[context]}, {Reader::Kind::tree, narrator + 1, context});
  layouts = std::move(builder).finish(strategies.stand_ins, steps);
  for (Layout& layout : layouts.types) layout.traced = traced;
}

const Plan& Plans::get(Steps steps, Engine engine, bool traced) const {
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

const Reasons& Plans::reasons(std::size_t constraint) const {
  const std::scoped_lock lock{mutex_};
  std::unique_ptr<const Reasons>& reasons = reasons_[constraint];
  if (!reasons)
    syntax::with_deep_stack(
        [&] { reasons = std::make_unique<const Reasons>(program.constraints[constraint], program); });
  return *reasons;
}

}  // namespace infuse::plan
