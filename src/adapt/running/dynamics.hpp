// The steps of `running`, on sets of valid assignments: a rule fires, or else the machine is stable and one sensor
// reports any values that leave the assignment valid.
#pragma once

#include <vector>

#include "adapt/methods/activation.hpp"
#include "adapt/symbolic/encoding.hpp"

namespace infuse::adapt {

/// Some configurations of one state.
struct Place {
  Id state;
  bdd set;
};

class Dynamics {
 public:
  /// The encoding must include all assumptions in every state.
  Dynamics(const Model& model, const Encoding& encoding);

  [[nodiscard]] bdd after_firing(Id transition, const bdd& set) const;
  [[nodiscard]] bdd before_firing(Id transition, const bdd& set) const;

  /// The set, and what any number of reports lead to from it, or from where they lead into it.
  [[nodiscard]] bdd after_reports(Id state, const bdd& set) const;
  [[nodiscard]] bdd before_reports(Id state, const bdd& set) const;

  /// Whatever differs from a member in that sensor at most. It need not be valid.
  [[nodiscard]] bdd around(const bdd& set, Id sensor) const;
  /// The same, for any one of the sensors.
  [[nodiscard]] bdd around_one_of(const bdd& set, const Ids& sensors) const;

  /// The sensors whose reports can bear on whether a state is stable, sorted.
  [[nodiscard]] const Ids& sensors_in(Id state) const { return sensors_by_state_[state]; }
  /// Those that a set depends on, sorted.
  [[nodiscard]] Ids sensors_of(const bdd& set) const { return sensors_among(encoding.support(set)); }

  [[nodiscard]] bdd only(const Assignment& assignment) const { return encoding.cube(assignment.values_of(variables_)); }
  [[nodiscard]] bool contains(bdd set, const Assignment& assignment) const;
  /// A member that keeps what it can of an assignment, and has likely values for the rest.
  [[nodiscard]] Assignment choose(bdd set, Assignment like) const;
  /// It does the same as the one above, among the members that one report of the sensor leads to.
  [[nodiscard]] Assignment after_report(const Assignment& from, Id sensor, const bdd& set) const {
    return choose(around(only(from), sensor) & set, from);
  }

  const Model& model;
  const Encoding& encoding;
  const bdd valid;
  const Activation<bdd> activation;

 private:
  [[nodiscard]] Ids sensors_among(const Ids& variables) const;
  [[nodiscard]] Id variable_of(const bdd& node) const;
  [[nodiscard]] bdd without_idle_sensors(Id state, const bdd& set) const;
  [[nodiscard]] bdd wandered(Id state, bdd resting) const;

  Ids variables_;
  std::vector<Ids> sensors_by_state_;
  std::vector<bdd> variables_by_sensor_;
  std::vector<std::vector<Cell>> likely_cells_;  // It is indexed by quantity.
};

}  // namespace infuse::adapt
