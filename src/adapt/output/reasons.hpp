// Picks out of an example the variables that matter: enough of them to decide every formula that the fault rests on.
#pragma once

#include <set>

#include "adapt/model.hpp"

namespace infuse::adapt {

/// Follows one configuration through a fault, and collects the variables whose first values it relies on.
class Reasons {
 public:
  Reasons(const Model& model, Id state, Assignment assignment)
      : model_(model), state_(state), assignment_(std::move(assignment)) {}

  /// Whatever gives the formula the value that it has.
  void decide(const Formula& formula);
  /// Whatever makes the rule enabled, or not.
  void decide(const Rule& rule);
  void decide_stable();

  /// Fires an enabled rule, and returns the first assumption that this breaks, if any.
  const Assumption* fire(Id rule);
  /// The environment changes the assignment.
  void sense(Assignment assignment) { assignment_ = std::move(assignment); }
  /// A loop closes only if what it writes was so before.
  void close_loop();

  [[nodiscard]] Ids variables() const { return {needed_.begin(), needed_.end()}; }

 private:
  [[nodiscard]] Ids deciders(const Formula& formula) const;

  const Model& model_;
  Id state_;
  Assignment assignment_;
  std::set<Id> needed_;
  std::set<Id> written_;
};

}  // namespace infuse::adapt
