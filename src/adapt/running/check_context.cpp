// The method `running`: the faults that a runner can meet, and no others.
#include "adapt/running/check_context.hpp"

#include <fmt/format.h>

#include "adapt/methods/methods.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {

bool Inquest::consider(Charge& charge, const Place& place) const {
  if (is_empty(place.set) || findings.ignores(charge.fault.kind, place.state, charge.fault.rules)) return false;
  std::optional<Route> route = scope.route_to(place);
  if (!route) return false;
  Goal& goal = charge.goal;
  if (goal.places.empty() || route->size() < goal.route.size()) {
    goal.route = std::move(*route);
    goal.arrival = place.set;
  }
  goal.places.push_back(place);
  return true;
}

void Inquest::file(Charge charge, Detail add_detail) const {
  if (charge.goal.places.empty()) return;
  Ids states(charge.goal.places.size());
  std::ranges::transform(charge.goal.places, states.begin(), &Place::state);
  make_set(states);
  charge.fault.state = states.front();
  tracer.ask(std::move(charge.goal), [this, fault = std::move(charge.fault), states = std::move(states),
                                      add_detail = std::move(add_detail)](const Witness& witness) {
    Finding finding = findings.describe(fault, Evidence{witness.example, {}, witness.trace});
    finding.state = model.states[witness.reached.state].name;
    finding.states = model.states.names(states);
    for (Id quantity = 0; quantity < model.quantities.size(); ++quantity) {
      if (!model.quantities[quantity].domain.is_boolean()) finding.values.push_back(witness.reached.named(quantity));
    }
    if (add_detail) add_detail(finding, witness);
    findings.keep(fault, std::move(finding));
  });
}

void Inquest::warn(std::string_view doubt) const {
  warnings.push_back(
      {.file = model.file,
       .message = fmt::format(
           "warning: {}; a larger budget of nodes may settle that, and no finding is missing or false", doubt)});
}

std::vector<Diagnostic> verify_running(const Model& model, const Options& options, Encoding& encoding,
                                       Findings& findings) {
  const Dynamics dynamics{model, encoding};
  Pulse::begin("finding what can be reached");
  const RunningScope scope{dynamics};
  Tracer tracer{dynamics, options.max_nodes};
  std::vector<Diagnostic> warnings;
  const Inquest inquest{model, dynamics, scope, tracer, findings, warnings};
  Pulse::begin("checking the rules");
  check_running_rules(inquest);
  Pulse::begin("checking invariants and properties");
  check_running_claims(inquest);
  if (findings.wants(Kind::cycle)) check_running_cycles(inquest);
  Pulse::begin("looking for hazards");
  if (options.hazards && findings.wants(Kind::hazard)) check_running_hazards(inquest);
  Pulse::begin("finding the shortest traces");
  const std::size_t in_doubt = std::move(tracer).answer_all();
  if (in_doubt > 0) inquest.warn(fmt::format("{} of the traces may not be the shortest", in_doubt));
  return warnings;
}

}  // namespace infuse::adapt
