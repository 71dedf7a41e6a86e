// Rules that fire while one sensor has reported and the others have not (thesis, appendix A).
//
// The thesis tries every order of reports. None is needed: sensors that report before X without enabling a rule are
// part of the stable example, and the order of those after X does not change where they end. So, for a rule r:
//
//   early   = (∃X. stable) ∧ enabled(r)        what X's report can lead to
//   outcome = stable, or enabled(q) ∧ ¬enabled(r)
//
// and there is a hazard when early ∧ (∃ other sensors. outcome) has a member. The cost is a few set operations for each
// pair of a state's rules and each pair of the sensors that it reads.
#pragma once

#include <algorithm>
#include <map>
#include <utility>

#include "adapt/methods/checks.hpp"

namespace infuse::adapt {

/// The sensor variables among some variables, by sensor.
class Readings {
 public:
  Readings(const Model& model, const Ids& variables) {
    for (const Id variable : variables) {
      if (const auto sensor = model.variables[variable].sensor) by_sensor_[*sensor].push_back(variable);
    }
  }

  [[nodiscard]] auto begin() const { return by_sensor_.begin(); }
  [[nodiscard]] auto end() const { return by_sensor_.end(); }

  [[nodiscard]] Ids except(Id first, Id second) const {
    Ids rest;
    for (const auto& [sensor, variables] : by_sensor_) {
      if (sensor != first && sensor != second) rest.insert(rest.end(), variables.begin(), variables.end());
    }
    make_set(rest);
    return rest;
  }

 private:
  std::map<Id, Ids> by_sensor_;
};

/// The sensors whose report can be what brings an `early` assignment into `outcome`, after that of `first`.
template <Algebra A>
Ids awaited(const A& algebra, const Readings& readings, Id first, const typename A::Set& early,
            const typename A::Set& outcome) {
  Ids sensors;
  for (const auto& [sensor, variables] : readings) {
    if (sensor == first) continue;
    TimeBudget::check();
    const auto one_report_away = algebra.exists(outcome, variables) - outcome;
    if (A::is_empty(one_report_away)) continue;
    if (!A::is_empty(one_report_away & algebra.exists(early, readings.except(first, sensor))))
      sensors.push_back(sensor);
  }
  return sensors;
}

/// The hazards of one state in which one sensor reports first.
template <Algebra A, typename Scope>
class HazardSearch {
 public:
  using Set = typename A::Set;

  HazardSearch(const Analysis<A, Scope>& analysis, Id state, const Readings& readings, Id sensor, const Ids& reported)
      : analysis_(analysis),
        algebra_(analysis.algebra),
        state_(state),
        readings_(readings),
        sensor_(sensor),
        reported_(reported),
        late_(readings.except(sensor, sensor)),
        stable_(analysis.scope.within(state, analysis.activation.stable[state])) {}

  void run() const {
    const Model& model = analysis_.model;
    const Activation<Set>& activation = analysis_.activation;
    const Set after_report = algebra_.exists(stable_, reported_);
    for (const Id exit : model.states[state_].exits) {
      const Set early = after_report & activation.enabled[exit];
      if (A::is_empty(early)) continue;
      const Id rule = model.transitions[exit].rule;
      check({Kind::hold_hazard, state_, {rule}, sensor_}, early, activation.stable[state_]);
      for (const Id due : model.states[state_].exits) {
        const bool outranks = model.rule_of(due).priority < model.rules[rule].priority;
        const Kind kind = outranks ? Kind::priority_inversion_hazard : Kind::activation_hazard;
        check({kind, state_, {rule, model.transitions[due].rule}, sensor_}, early,
              activation.enabled[due] - activation.enabled[exit]);
      }
    }
  }

 private:
  void check(Fault fault, const Set& early, const Set& outcome) const {
    TimeBudget::check();
    if (A::is_empty(outcome) || !analysis_.findings.wants(fault.kind)) return;
    const Set premature = early & algebra_.exists(outcome, late_);
    if (A::is_empty(premature)) return;

    Evidence evidence = analysis_.scope.evidence(state_, stable_ & algebra_.exists(premature, reported_));
    HazardEvidence hazard{.early = changed(evidence.example, reported_, premature)};
    hazard.settled = changed(hazard.early, late_, outcome);
    // Assumptions that the state's sets leave out can still tie two late sensors, so that neither may lag alone.
    hazard.awaits = algebra_.entangled_with(state_, sensor_);
    for (const Id sensor : awaited(algebra_, readings_, sensor_, early, outcome)) hazard.awaits.push_back(sensor);
    make_set(hazard.awaits);
    analysis_.findings.add_hazard(std::move(fault), std::move(evidence), hazard);
  }

  /// A member of `goal` that differs from `from` only in the variables `free`.
  [[nodiscard]] Assignment changed(const Assignment& from, const Ids& free, const Set& goal) const {
    Ids fixed = algebra_.variables_in(state_);
    std::erase_if(fixed, [&](Id variable) { return has(free, variable); });
    return algebra_.nearest(algebra_.given(goal, from.values_of(fixed)), from);
  }

  const Analysis<A, Scope>& analysis_;
  A& algebra_;
  Id state_;
  const Readings& readings_;
  Id sensor_;
  const Ids& reported_;
  Ids late_;
  Set stable_;
};

template <Algebra A, typename Scope>
void check_hazards(const Analysis<A, Scope>& analysis) {
  TimeBudget::begin("looking for hazards");
  for (Id state = 0; state < analysis.model.states.size(); ++state) {
    const Readings readings{analysis.model, analysis.algebra.variables_in(state)};
    const Ids read = analysis.model.read_in(state);
    for (const auto& [sensor, variables] : readings) {
      if (std::ranges::none_of(variables, [&](Id variable) { return has(read, variable); })) continue;
      HazardSearch<A, Scope>{analysis, state, readings, sensor, variables}.run();
    }
  }
}

}  // namespace infuse::adapt
