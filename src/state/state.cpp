#include "state/state.hpp"

#include "plan/plan.hpp"

namespace infuse::state {

using detail::Access;

Cause cause_of(const Violation& violation, bool with_reason, Contents& contents) {
  const language::Program& program = Access::program(Access::rules(violation));
  const auto number = static_cast<std::size_t>(&Access::info(violation) - program.constraint_infos.data());
  const std::vector<language::Variable>& variables = program.constraints[number].variables;
  Cause cause{violation.constraint(), {}, with_reason ? std::optional{violation.reason()} : std::nullopt};
  for (const Binding& binding : violation.bindings()) {
    const auto own =
        std::ranges::find(variables, binding.variable.data(), [](const auto& one) { return one.name.data(); });
    const auto namesakes = std::ranges::count(variables.begin(), own, own->name, &language::Variable::name);
    const base::Element& element = Access::element(binding.record);
    cause.link.push_back({own->name, static_cast<std::uint64_t>(namesakes), element.arrival});
    if (element.retainers == 0) contents.gone.push_back(const_cast<base::Element*>(&element));
  }
  return cause;
}

// It is a sum, so that the order of the quantifiers does not matter.
std::uint64_t link_hash(std::uint64_t so_far, std::string_view variable, std::uint64_t arrival) {
  std::uint64_t own = base::mix(0, arrival);
  for (const char letter : variable) own = base::mix(own, static_cast<unsigned char>(letter));
  return so_far + own;
}

std::optional<ops::LinkEvent> raising_of(const Cause& cause, const Rules& rules, const Contents& contents) {
  const language::Program& program = Access::program(rules);
  const auto info = std::ranges::find(program.constraint_infos, cause.constraint, &ConstraintInfo::name);
  if (info == program.constraint_infos.end()) return std::nullopt;
  ops::LinkEvent raising{0, static_cast<std::uint32_t>(info - program.constraint_infos.begin()), true};
  const std::vector<language::Variable>& variables = program.constraints[raising.constraint].variables;
  for (auto variable = variables.begin(); variable != variables.end(); ++variable) {
    const auto bound = std::ranges::find_if(cause.link, [&](const Cause::Bound& one) {
      return one.variable == variable->name &&
             std::cmp_equal(one.namesakes,
                            std::ranges::count(variables.begin(), variable, one.variable, &language::Variable::name));
    });
    if (bound == cause.link.end() || variable->aggregated) continue;
    const base::Element* element = Contents::find(contents.live, bound->arrival);
    if (!element) element = Contents::find(contents.gone, bound->arrival);
    if (element && element->record == program.context_infos[variable->context].record)
      raising.link.push_back({static_cast<std::uint32_t>(variable - variables.begin()), element});
  }
  if (cause.reason) raising.readings = std::make_shared<const reason::Readings>(reason::Readings{{}, cause.reason});
  return raising;
}

}  // namespace infuse::state
