// What a Machine tells of itself.
#include <algorithm>

#include "adapt/model.hpp"
#include "adapt/output/spelling.hpp"

namespace infuse::adapt {
namespace {

template <typename Items, typename Describe>
auto described(const Items& items, const Describe& describe) {
  std::vector<decltype(describe(*items.begin()))> descriptions;
  descriptions.reserve(items.size());
  for (const auto& item : items) descriptions.push_back(describe(item));
  return descriptions;
}

}  // namespace

const std::string& Machine::name() const noexcept { return model_->name; }

const std::string& Machine::file() const noexcept { return model_->file; }

std::vector<Machine::Variable> Machine::variables() const {
  return described(model_->quantities, [this](const Quantity& quantity) {
    const auto& place = model_->variables[quantity.first];
    return Variable{quantity.with(quantity.initial), quantity.sensor ? model_->sensors[*quantity.sensor].name : "",
                    place.line, place.column};
  });
}

std::vector<Machine::Sensor> Machine::sensors() const {
  return described(model_->sensors, [this](const adapt::Sensor& sensor) {
    return Sensor{sensor.name, sensor.period, model_->quantities.names(sensor.quantities)};
  });
}

std::vector<MachineBuilder::State> Machine::states() const {
  return described(model_->states, [this](const State& state) {
    return MachineBuilder::State{state.name, &state == &model_->states[model_->initial_state], state.invariant_text};
  });
}

std::vector<MachineBuilder::Rule> Machine::rules() const {
  auto rules = described(model_->rules, [this](const Rule& rule) {
    return MachineBuilder::Rule{.name = rule.name,
                                .when = rule.condition_text,
                                .priority = rule.priority,
                                .action = described(rule.writes, [this](const Write& write) {
                                  return source_of(model_->quantities[write.quantity].with(write.value));
                                })};
  });
  for (const auto [rule, source, target] : model_->transitions) {
    rules[rule].from.push_back(model_->states[source].name);
    rules[rule].to = model_->states[target].name;
  }
  return rules;
}

std::vector<std::string> Machine::assumptions() const {
  return described(model_->assumptions, [](const Assumption& assumption) { return assumption.text; });
}

std::vector<std::string> Machine::properties() const {
  return described(model_->properties, [](const Property& property) { return property.text; });
}

bool Machine::needs_running() const {
  const auto is_boolean = [](const Quantity& quantity) { return quantity.domain.is_boolean(); };
  return !model_->properties.empty() || !std::ranges::all_of(model_->quantities, is_boolean);
}

}  // namespace infuse::adapt
