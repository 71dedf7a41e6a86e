#include "adapt/running/orders.hpp"

#include "adapt/time_budget.hpp"

namespace infuse::adapt {

Orders::Orders(const Dynamics& dynamics)
    : dynamics_(dynamics), model_(dynamics.model), encoding_(dynamics.encoding), chosen_(model_.transitions.size()) {
  for (const State& state : model_.states) {
    bdd taken;
    for (const Id exit : state.exits) {
      chosen_[exit] = dynamics.activation.leads[exit] - taken;
      taken |= dynamics.activation.enabled[exit];
    }
  }
}

const std::map<Id, bdd>& Orders::premature(Id state) {
  const auto [entry, fresh] = premature_.try_emplace(state);
  if (!fresh) return entry->second;
  for (const Ending& first : endings(state)) {
    if (first.state == state && first.effect.empty()) continue;
    Ids sensors = dynamics_.sensors_of(divergent(state, first, std::nullopt));
    for (const auto& [quantity, cell] : first.effect) {
      if (const auto sensor = model_.quantities[quantity].sensor) sensors.push_back(*sensor);
    }
    make_set(sensors);
    for (const Id sensor : sensors) {
      entry->second[sensor] |= first.origins & dynamics_.around(divergent(state, first, sensor), sensor);
    }
  }
  return entry->second;
}

Assignment Orders::late_report(Id state, const Assignment& early, Id sensor) {
  const auto first = std::ranges::find_if(
      endings(state), [&](const Ending& ending) { return dynamics_.contains(ending.origins, early); });
  return dynamics_.after_report(early, sensor, divergent(state, *first, sensor));
}

/// An assignment from which the runner loops or is stuck has none.
const std::vector<Orders::Ending>& Orders::endings(Id state) {
  const auto [entry, fresh] = endings_.try_emplace(state);
  if (!fresh) return entry->second;
  using Progress = std::map<std::pair<Id, Effect>, bdd>;
  Progress seen;
  for (Progress next{{{state, {}}, dynamics_.valid}}; !next.empty();) {
    for (const auto& [stage, origins] : std::exchange(next, {})) {
      TimeBudget::check();
      const bdd arrived = origins - seen[stage];
      seen[stage] |= origins;
      const Literals written = literals_of(stage.second);
      for (const Id exit : model_.states[stage.first].exits) {
        const bdd leaving = arrived & encoding_.given(chosen_[exit], written);
        if (is_empty(leaving)) continue;
        Effect effect = stage.second;
        for (const Write& write : model_.rule_of(exit).writes) effect[write.quantity] = write.cell;
        next[{model_.transitions[exit].target, std::move(effect)}] |= leaving;
      }
    }
  }
  for (const auto& [stage, origins] : seen) {
    const auto& [end, effect] = stage;
    const bdd resting = origins & encoding_.given(dynamics_.activation.stable[end], literals_of(effect));
    if (!is_empty(resting)) entry->second.push_back({end, effect, resting});
  }
  return entry->second;
}

/// The assignments, with both reports in them, from which a runner that has been through `first` ends otherwise than
/// one that is still in `state`. The late report overwrites what `first` did to its sensor.
const bdd& Orders::divergent(Id state, const Ending& first, std::optional<Id> late_sensor) {
  Effect kept = first.effect;
  std::erase_if(kept,
                [&](const auto& write) { return late_sensor && model_.quantities[write.first].sensor == late_sensor; });
  const auto [entry, fresh] = divergent_.try_emplace({state, first.state, kept});
  if (!fresh) return entry->second;
  const Literals written = literals_of(kept);
  bdd settles;
  for (const Ending& together : endings(state)) settles |= together.origins;
  for (const Ending& second : endings(first.state)) {
    TimeBudget::check();
    bdd apart = encoding_.given(second.origins, written) & settles;
    if (is_empty(apart)) continue;
    Effect both = second.effect;
    both.insert(kept.begin(), kept.end());
    for (const Ending& together : std::ranges::equal_range(endings(state), second.state, {}, &Ending::state)) {
      apart -= together.origins & same_settings(both, together.effect);
    }
    entry->second |= apart;
  }
  return entry->second;
}

/// The assignments in which two effects leave the settings alike.
bdd Orders::same_settings(const Effect& one, const Effect& other) const {
  Effect differences;
  std::ranges::set_symmetric_difference(one, other, std::inserter(differences, differences.end()));
  std::erase_if(differences, [this](const auto& write) { return model_.quantities[write.first].sensor.has_value(); });
  const auto both_write = [&](const auto& write) { return one.contains(write.first) && other.contains(write.first); };
  return std::ranges::any_of(differences, both_write) ? bddfalse : encoding_.cube(literals_of(differences));
}

Literals Orders::literals_of(const Effect& effect) const {
  Literals literals;
  for (const auto& [quantity, cell] : effect) {
    std::ranges::copy(model_.quantities[quantity].literals_for(cell), std::back_inserter(literals));
  }
  return literals;
}

}  // namespace infuse::adapt
