#include "naive/shrink.hpp"

#include <fmt/format.h>

#include <utility>

namespace naive {
namespace {

std::string described(const Action& action, const Scenario& scenario) {
  constexpr std::array verbs{"push", "add", "remove", "group", "advance"};
  std::string text = verbs.at(static_cast<std::size_t>(action.kind));
  for (const Action& change : action.group) text += "\n  " + described(change, scenario);
  if (action.kind == Action::Kind::group) return text;
  if (action.row.managed) text += fmt::format(" {} in {}", action.row.id, scenario.contexts[action.context].name);
  for (std::size_t field = 0; field < field_names.size(); ++field) {
    const auto spell = [&]<typename T>(const T& cell) {
      if constexpr (!std::is_same_v<T, std::monostate>) text += fmt::format(" {}={}", field_names[field], cell);
    };
    std::visit(spell, action.row.cells[field]);
  }
  return text;
}

}  // namespace

Scenario shrunk(Scenario scenario, const std::function<bool(const Scenario&)>& fails) {
  bool progress = true;
  const auto attempt = [&](const auto& simplify) {
    Scenario simpler = scenario;
    simplify(simpler);
    if (!simpler.history.empty()) simpler.history.back().ends_call = true;
    if (simpler.constraints.empty() || !fails(simpler)) return false;
    scenario = std::move(simpler);
    return true;
  };
  const auto thin = [&](auto list) {
    for (auto i = std::ssize(scenario.*list); i-- > 0;) {
      progress |= attempt([&](Scenario& simpler) { (simpler.*list).erase((simpler.*list).begin() + i); });
    }
  };
  attempt([](Scenario& simpler) { simpler.reorder = 0; });
  attempt([](Scenario& simpler) { simpler.max_jump.reset(); });
  attempt([](Scenario& simpler) { simpler.max_elements.reset(); });
  attempt([](Scenario& simpler) { simpler.step_per_change = false; });
  attempt([](Scenario& simpler) { simpler.drains = false; });
  while (std::exchange(progress, false)) {
    if (scenario.resolutions.empty() && scenario.alarms.empty()) thin(&Scenario::constraints);
    thin(&Scenario::resolutions);
    thin(&Scenario::alarms);
    thin(&Scenario::history);
  }
  return scenario;
}

std::string described(const Scenario& scenario) {
  std::string text = scenario.rules();
  if (scenario.step_per_change) text += "a step for each change\n";
  if (scenario.reorder > 0) text += fmt::format("reorder {}us\n", scenario.reorder);
  if (scenario.max_jump) text += fmt::format("max_jump {}us\n", *scenario.max_jump);
  if (scenario.max_elements) text += fmt::format("max_elements {}\n", *scenario.max_elements);
  for (const Action& action : scenario.history)
    text += described(action, scenario) + (action.ends_call ? " .\n" : "\n");
  return text + (scenario.drains ? "drain\n" : scenario.settles ? "settle\n" : "");
}

}  // namespace naive
