// A rule has a hazard if one sensor's report makes it fire where that is premature for another's. See orders.hpp.
#include <memory>

#include "adapt/running/check_context.hpp"
#include "adapt/running/orders.hpp"

namespace infuse::adapt {
namespace {

/// The hazard of one rule after a report of one sensor.
struct Suspicion {
  struct Case {
    Id transition;
    Id late_sensor;
    bdd premature;
  };

  Charge charge;
  std::vector<Case> cases{};  // one for each of the charge's places
};

Hazard hazard_of(const Inquest& inquest, Orders& orders, Id sensor, const std::vector<Suspicion::Case>& cases,
                 Witness witness) {
  const auto& [model, dynamics, scope, tracer, findings, warnings] = inquest;
  const auto& [transition, late_sensor, premature] = cases[witness.place];
  const Assignment early = dynamics.after_report(witness.example, sensor, premature);
  const Assignment late = orders.late_report(model.transitions[transition].source, early, late_sensor);
  Ids awaits(cases.size());
  std::ranges::transform(cases, awaits.begin(), &Suspicion::Case::late_sensor);
  make_set(awaits);
  Hazard hazard = findings.describe_hazard(sensor, {early, late, std::move(awaits)});
  witness.trace.clear();
  witness.follow(model, {Step::Verb::report, sensor, early});
  witness.follow(model, {Step::Verb::report, late_sensor, late});
  hazard.reports = std::move(witness.trace);
  return hazard;
}

Suspicion suspect(const Inquest& inquest, Orders& orders, Id rule, Id sensor) {
  const Dynamics& dynamics = inquest.dynamics;
  Suspicion suspicion{Charge{Kind::hazard, {rule}}};
  suspicion.charge.fault.sensor = sensor;
  for (const Id transition : inquest.model.transitions_of(rule)) {
    const Id state = inquest.model.transitions[transition].source;
    if (!has(dynamics.sensors_in(state), sensor)) continue;
    const bdd resting = dynamics.activation.stable[state] & inquest.scope.possible(state);
    const bdd early = dynamics.around(resting, sensor) & orders.chosen(transition);
    if (is_empty(early)) continue;
    for (const auto& [late_sensor, anywhere] : orders.premature(state)) {
      const bdd premature = late_sensor == sensor ? bddfalse : early & anywhere;
      if (inquest.consider(suspicion.charge, {state, resting & dynamics.around(premature, sensor)})) {
        suspicion.cases.push_back({transition, late_sensor, premature});
      }
    }
  }
  return suspicion;
}

}  // namespace

void check_running_hazards(const Inquest& inquest) {
  const auto orders = std::make_shared<Orders>(inquest.dynamics);  // until the last finding is made
  for (Id rule = 0; rule < inquest.model.rules.size(); ++rule) {
    Ids read;
    for (const Id transition : inquest.model.transitions_of(rule)) {
      std::ranges::copy(inquest.dynamics.sensors_in(inquest.model.transitions[transition].source),
                        std::back_inserter(read));
    }
    make_set(read);
    for (const Id sensor : read) {
      Suspicion suspicion = suspect(inquest, *orders, rule, sensor);
      inquest.file(std::move(suspicion.charge), [&inquest, orders, sensor, cases = std::move(suspicion.cases)](
                                                    Finding& finding, const Witness& witness) {
        finding.hazard = hazard_of(inquest, *orders, sensor, cases, witness);
      });
    }
  }
}

}  // namespace infuse::adapt
