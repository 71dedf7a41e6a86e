// What the checks of `running` work with. A check gathers the places in which one fault has examples, and files it; the
// finding is made later, when the tracer has its example.
#pragma once

#include <functional>

#include "adapt/findings.hpp"
#include "adapt/running/tracer.hpp"

namespace infuse::adapt {

/// One fault, which may show in several states. `fault.state` is left to the context.
struct PendingFinding {
  explicit PendingFinding(Kind kind, Ids rules = {}) : fault{kind, 0, std::move(rules)} {}

  Fault fault;
  Goal goal;
};

struct CheckContext {
  using Detail = std::function<void(Finding&, const Witness&)>;

  /// Adds the place to the pending finding, if it can be reached and the fault is not ignored there.
  bool consider(PendingFinding& pending_finding, const Place& place) const;

  /// Does nothing with a pending finding that has no place. `add_detail` completes its finding.
  void file(PendingFinding pending_finding, Detail add_detail = nullptr) const;

  /// Of something that the budget did not suffice to settle.
  void warn(std::string_view doubt) const;

  const Model& model;
  const Dynamics& dynamics;
  const RunningScope& scope;
  Tracer& tracer;
  Findings& findings;
  std::vector<Diagnostic>& warnings;
};

/// Nondeterminism, broken assumptions, dead rules and unreachable states.
void check_running_rules(const CheckContext& context);
/// Invariants, `always` and `recoverable`.
void check_running_claims(const CheckContext& context);
void check_running_cycles(const CheckContext& context);
void check_running_hazards(const CheckContext& context);

/// Gives the pending finding the places from which the state of a `recoverable` cannot be reached.
void check_recovery(const CheckContext& context, const Property& property, PendingFinding& pending_finding);

/// Offers reachable loops within `leads`, each with a transition that is on none before it, until `suffices` returns
/// true or no such loop is left. Returns whether it did.
bool find_loops(const CheckContext& context, std::vector<bdd> leads,
                const std::function<bool(const Ids&, Goal)>& suffices);

}  // namespace infuse::adapt
