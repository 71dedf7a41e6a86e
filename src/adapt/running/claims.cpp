// What the machine says of itself: invariants, `always` and `recoverable`.
#include "adapt/running/check_context.hpp"

namespace infuse::adapt {
namespace {

bdd resting_without(const Inquest& inquest, Id state, const Formula& claim) {
  return inquest.dynamics.activation.stable[state] - where(inquest.dynamics.encoding, claim.in(state));
}

void check_property(const Inquest& inquest, Id index) {
  const Property& property = inquest.model.properties[index];
  const Formula* always = std::get_if<Formula>(&property.claim);
  Charge charge{always != nullptr ? Kind::always_violation : Kind::unrecoverable};
  charge.fault.property = index;
  if (!inquest.findings.wants(charge.fault.kind)) return;
  if (always == nullptr) check_recovery(inquest, property, charge);
  for (Id state = 0; always != nullptr && state < inquest.model.states.size(); ++state) {
    inquest.consider(charge, {state, resting_without(inquest, state, *always)});
  }
  inquest.file(std::move(charge), [&property](Finding& finding, const Witness&) {
    finding.line = property.line;
    finding.property = property.text;
  });
}

}  // namespace

void check_running_claims(const Inquest& inquest) {
  for (Id state = 0; state < inquest.model.states.size(); ++state) {
    const auto& invariant = inquest.model.states[state].invariant;
    Charge charge{Kind::invariant_violation};
    if (invariant) inquest.consider(charge, {state, resting_without(inquest, state, *invariant)});
    inquest.file(std::move(charge));
  }
  for (Id index = 0; index < inquest.model.properties.size(); ++index) check_property(inquest, index);
}

}  // namespace infuse::adapt
