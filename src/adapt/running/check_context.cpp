// The method `running`: the faults that a runner can meet, and no others.
#include "adapt/running/check_context.hpp"

#include <fmt/format.h>

#include "adapt/methods/methods.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {

bool CheckContext::consider(PendingFinding& pending_finding, const Place& place) const {
  if (is_empty(place.set) || findings.ignores(pending_finding.fault.kind, place.state, pending_finding.fault.rules))
    return false;
  std::optional<Route> route = scope.route_to(place);
  if (!route) return false;
  Goal& goal = pending_finding.goal;
  if (goal.places.empty() || route->size() < goal.route.size()) {
    goal.route = std::move(*route);
    goal.arrival = place.set;
  }
  goal.places.push_back(place);
  return true;
}

void CheckContext::file(PendingFinding pending_finding, Detail add_detail) const {
  if (pending_finding.goal.places.empty()) return;
  Ids states(pending_finding.goal.places.size());
  std::ranges::transform(pending_finding.goal.places, states.begin(), &Place::state);
  make_set(states);
  pending_finding.fault.state = states.front();
  tracer.ask(std::move(pending_finding.goal),
             [this, fault = std::move(pending_finding.fault), states = std::move(states),
              add_detail = std::move(add_detail)](const Witness& witness) {
               Finding finding = findings.describe(fault, Evidence{witness.example, {}, witness.trace});
               finding.state = model.states[witness.reached.state].name;
               finding.states = model.states.names(states);
               for (Id quantity = 0; quantity < model.quantities.size(); ++quantity) {
                 if (!model.quantities[quantity].domain.is_boolean())
                   finding.values.push_back(witness.reached.named(quantity));
               }
               if (add_detail) add_detail(finding, witness);
               findings.keep(fault, std::move(finding));
             });
}

void CheckContext::warn(std::string_view doubt) const {
  warnings.push_back(
      {.file = model.file,
       .message = fmt::format(
           "warning: {}; a larger budget of nodes may settle that, and no finding is missing or false", doubt)});
}

std::vector<Diagnostic> verify_running(const Model& model, const Options& options, Encoding& encoding,
                                       Findings& findings) {
  const Dynamics dynamics{model, encoding};
  TimeBudget::begin("finding what can be reached");
  const RunningScope scope{dynamics};
  Tracer tracer{dynamics, options.max_nodes};
  std::vector<Diagnostic> warnings;
  const CheckContext context{model, dynamics, scope, tracer, findings, warnings};
  TimeBudget::begin("checking the rules");
  check_running_rules(context);
  TimeBudget::begin("checking invariants and properties");
  check_running_claims(context);
  if (findings.wants(Kind::cycle)) check_running_cycles(context);
  TimeBudget::begin("looking for hazards");
  if (options.hazards && findings.wants(Kind::hazard)) check_running_hazards(context);
  TimeBudget::begin("finding the shortest traces");
  const std::size_t in_doubt = std::move(tracer).answer_all();
  if (in_doubt > 0) context.warn(fmt::format("{} of the traces may not be the shortest", in_doubt));
  return warnings;
}

}  // namespace infuse::adapt
