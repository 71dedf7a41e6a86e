#include "adapt/configuration.hpp"

namespace infuse::adapt {

Configuration::Configuration(const Model& model)
    : state(model.initial_state), model_(&model), cells_(model.variables.size()), values_(model.quantities.size()) {
  for (Id quantity = 0; quantity < values_.size(); ++quantity) set(quantity, model.quantities[quantity].initial);
}

void Configuration::find_enabled(Ids& enabled) const {
  enabled.clear();
  for (const Id exit : model_->states[state].exits) {
    const Rule& rule = model_->rule_of(exit);
    if (!enabled.empty() && rule.priority != model_->rule_of(enabled.front()).priority) return;
    if (holds(rule.condition)) enabled.push_back(exit);
  }
}

void Configuration::fire(Id transition) {
  for (const auto& [quantity, cell, value] : model_->rule_of(transition).writes) {
    try_cell(quantity, cell);
    confirm(quantity, value);
  }
  state = model_->transitions[transition].target;
}

void Configuration::set(Id quantity, const Scalar& value) {
  try_cell(quantity, model_->quantities[quantity].domain.cell_of(value));
  confirm(quantity, value);
}

}  // namespace infuse::adapt
