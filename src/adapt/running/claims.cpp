// What the machine says of itself: invariants, `always` and `recoverable`.
#include "adapt/running/check_context.hpp"

namespace infuse::adapt {
namespace {

bdd resting_without(const CheckContext& context, Id state, const Formula& claim) {
  return context.dynamics.activation.stable[state] - where(context.dynamics.encoding, claim.in(state));
}

void check_property(const CheckContext& context, Id index) {
  const Property& property = context.model.properties[index];
  const Formula* always = std::get_if<Formula>(&property.claim);
  PendingFinding pending_finding{always != nullptr ? Kind::always_violation : Kind::unrecoverable};
  pending_finding.fault.property = index;
  if (!context.findings.wants(pending_finding.fault.kind)) return;
  if (always == nullptr) check_recovery(context, property, pending_finding);
  for (Id state = 0; always != nullptr && state < context.model.states.size(); ++state) {
    context.consider(pending_finding, {state, resting_without(context, state, *always)});
  }
  context.file(std::move(pending_finding), [&property](Finding& finding, const Witness&) {
    finding.line = property.line;
    finding.property = property.text;
  });
}

}  // namespace

void check_running_claims(const CheckContext& context) {
  for (Id state = 0; state < context.model.states.size(); ++state) {
    const auto& invariant = context.model.states[state].invariant;
    PendingFinding pending_finding{Kind::invariant_violation};
    if (invariant) context.consider(pending_finding, {state, resting_without(context, state, *invariant)});
    context.file(std::move(pending_finding));
  }
  for (Id index = 0; index < context.model.properties.size(); ++index) check_property(context, index);
}

}  // namespace infuse::adapt
