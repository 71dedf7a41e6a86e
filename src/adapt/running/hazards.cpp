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

  PendingFinding pending_finding;
  std::vector<Case> cases{};  // one for each of the pending finding's places
};

Hazard hazard_of(const CheckContext& context, Orders& orders, Id sensor, const std::vector<Suspicion::Case>& cases,
                 Witness witness) {
  const auto& [model, dynamics, scope, tracer, findings, warnings] = context;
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

Suspicion suspect(const CheckContext& context, Orders& orders, Id rule, Id sensor) {
  const Dynamics& dynamics = context.dynamics;
  Suspicion suspicion{PendingFinding{Kind::hazard, {rule}}};
  suspicion.pending_finding.fault.sensor = sensor;
  for (const Id transition : context.model.transitions_of(rule)) {
    const Id state = context.model.transitions[transition].source;
    if (!has(dynamics.sensors_in(state), sensor)) continue;
    const bdd resting = dynamics.activation.stable[state] & context.scope.possible(state);
    const bdd early = dynamics.around(resting, sensor) & orders.chosen(transition);
    if (is_empty(early)) continue;
    for (const auto& [late_sensor, anywhere] : orders.premature(state)) {
      const bdd premature = late_sensor == sensor ? bddfalse : early & anywhere;
      if (context.consider(suspicion.pending_finding, {state, resting & dynamics.around(premature, sensor)})) {
        suspicion.cases.push_back({transition, late_sensor, premature});
      }
    }
  }
  return suspicion;
}

}  // namespace

void check_running_hazards(const CheckContext& context) {
  const auto orders = std::make_shared<Orders>(context.dynamics);  // until the last finding is made
  for (Id rule = 0; rule < context.model.rules.size(); ++rule) {
    Ids read;
    for (const Id transition : context.model.transitions_of(rule)) {
      std::ranges::copy(context.dynamics.sensors_in(context.model.transitions[transition].source),
                        std::back_inserter(read));
    }
    make_set(read);
    for (const Id sensor : read) {
      Suspicion suspicion = suspect(context, *orders, rule, sensor);
      context.file(std::move(suspicion.pending_finding), [&context, orders, sensor, cases = std::move(suspicion.cases)](
                                                             Finding& finding, const Witness& witness) {
        finding.hazard = hazard_of(context, *orders, sensor, cases, witness);
      });
    }
  }
}

}  // namespace infuse::adapt
