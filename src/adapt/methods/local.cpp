// The locally symbolic method (thesis, 6.2): a few small diagrams for each state, over the variables that it reads.
// No diagram spans the machine, so the cost follows the number of rules and not the number of variables.
#include "adapt/methods/hazards.hpp"
#include "adapt/methods/methods.hpp"
#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {

void verify_local(const Model& model, const Options& options, Encoding& encoding, Findings& findings) {
  Everywhere<Encoding> scope{encoding};
  const Activation<bdd> activation = activation_of(model, encoding);
  const Analysis<Encoding, Everywhere<Encoding>> analysis{model, encoding, activation, scope, findings};
  check_rules(analysis);
  check_cycles(model, encoding, activation.leads, findings);
  if (options.hazards) check_hazards(analysis);
}

}  // namespace infuse::adapt
