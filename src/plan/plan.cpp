#include "plan/plan.hpp"

#include <fmt/format.h>

#include <infuse/detail/text.hpp>

#include "plan/network_builder.hpp"
#include "syntax/stack.hpp"

namespace infuse::plan {

Plan::Plan(const language::Program& program, Steps steps, bool joins) {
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
      trees.push_back({number, Shape{constraint}});
    }
    ++number;
  }
  layouts = std::move(builder).finish(strategies.stand_ins, steps);
}

const Plan& Plans::get(Steps steps, Engine engine) const {
  if (steps == Steps::change && program.declared_contexts < program.contexts.size()) {
    throw UsageError(detail::printable(fmt::format(
        "a variable ranges over the record type {}, which needs a step for each record, and not for each change",
        program.context_infos[program.declared_contexts].name)));
  }
  const bool joins = engine == Engine::automatic;
  const std::scoped_lock lock{mutex_};
  std::unique_ptr<const Plan>& plan = plans_.at((steps == Steps::record ? 0 : 2) + (joins ? 0 : 1));
  if (!plan) syntax::with_deep_stack([&] { plan = std::make_unique<const Plan>(program, steps, joins); });
  return *plan;
}

}  // namespace infuse::plan
