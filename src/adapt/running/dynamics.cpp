#include "adapt/running/dynamics.hpp"

#include "adapt/time_budget.hpp"

namespace infuse::adapt {

Dynamics::Dynamics(const Model& model, const Encoding& encoding)
    : model(model),
      encoding(encoding),
      valid(encoding.valid_in(model.initial_state)),
      activation(activation_of(model, encoding)),
      variables_(model.all_variables()) {
  Ids tied;  // what an assumption links to something that is not reported with it
  for (const Group& group : encoding.layout().groups) {
    const auto owner = [&](Id variable) { return model.variables[variable].sensor; };
    const auto is_foreign = [&](Id variable) { return owner(variable) != owner(group.variables.front()); };
    if (std::ranges::any_of(group.variables, is_foreign)) std::ranges::copy(group.variables, std::back_inserter(tied));
  }
  for (Id state = 0; state < model.states.size(); ++state) {
    Ids read = model.read_in(state);
    std::ranges::copy(tied, std::back_inserter(read));
    sensors_by_state_.push_back(sensors_among(read));
  }
  for (const Sensor& sensor : model.sensors) variables_by_sensor_.push_back(encoding.all_true(sensor.variables));
  for (const Quantity& quantity : model.quantities) {
    likely_cells_.push_back(quantity.domain.by_likelihood(quantity.initial));
  }
}

bdd Dynamics::after_firing(Id transition, const bdd& set) const {
  TimeBudget::check();
  return encoding.after(set & activation.leads[transition], model.rule_of(transition).action);
}

bdd Dynamics::before_firing(Id transition, const bdd& set) const {
  TimeBudget::check();
  return encoding.given(set, model.rule_of(transition).action) & activation.leads[transition];
}

bdd Dynamics::after_reports(Id state, const bdd& set) const {
  const bdd& stable = activation.stable[state];
  const bdd resting = wandered(state, without_idle_sensors(state, set & stable) & stable);
  return set | resting | (around_one_of(resting, sensors_in(state)) & valid);
}

bdd Dynamics::before_reports(Id state, const bdd& set) const {
  const bdd loose = without_idle_sensors(state, set);
  bdd resting = loose & activation.stable[state];
  for (const Id sensor : sensors_in(state)) resting |= around(loose, sensor) & activation.stable[state];
  return set | wandered(state, resting);
}

bdd Dynamics::around(const bdd& set, Id sensor) const {
  TimeBudget::check();
  return bdd_exist(set, variables_by_sensor_[sensor]);
}

bdd Dynamics::around_one_of(const bdd& set, const Ids& sensors) const {
  bdd near;
  for (const Id sensor : sensors) near |= around(set, sensor);
  return near;
}

bool Dynamics::contains(bdd set, const Assignment& assignment) const {
  while (!is_constant(set)) set = assignment[variable_of(set)] ? bdd_high(set) : bdd_low(set);
  return !is_empty(set);
}

Assignment Dynamics::choose(bdd set, Assignment like) const {
  while (!is_constant(set)) {
    const Id id = model.variables[variable_of(set)].quantity;
    const Quantity& quantity = model.quantities[id];
    Literals literals = quantity.literals_for(quantity.cell_in(like));
    for (auto next = likely_cells_[id].begin(); is_empty(encoding.given(set, literals)); ++next) {
      if (next == likely_cells_[id].end()) throw std::logic_error("a set has a code and not its cell");
      literals = quantity.literals_for(*next);
    }
    like.apply(literals);
    set = encoding.given(set, literals);
  }
  return like;
}

Ids Dynamics::sensors_among(const Ids& variables) const {
  Ids sensors;
  for (const Id variable : variables) {
    if (const auto sensor = model.variables[variable].sensor) sensors.push_back(*sensor);
  }
  make_set(sensors);
  return sensors;
}

Id Dynamics::variable_of(const bdd& node) const {
  return encoding.layout().variable_at[static_cast<std::size_t>(bdd_var(node))];
}

/// A sensor that has no bearing on a state can report there at will.
bdd Dynamics::without_idle_sensors(Id state, const bdd& set) const {
  Ids idle = encoding.support(set);
  std::erase_if(idle, [&](Id variable) {
    const auto sensor = model.variables[variable].sensor;
    return !sensor || has(sensors_in(state), *sensor);
  });
  return encoding.exists(set, idle);
}

/// All that reports lead to from stable assignments, while it stays stable. The way back is open too.
bdd Dynamics::wandered(Id state, bdd resting) const {
  const bdd& stable = activation.stable[state];
  for (bdd before; resting != before && resting != stable;) {
    before = resting;
    for (const Id sensor : sensors_in(state)) resting = around(resting, sensor) & stable;
  }
  return resting;
}

}  // namespace infuse::adapt
