// Where the order of two reports matters: a runner that settles between them ends in another state, or with other
// settings, than one that takes them at once.
//
// Actions write constants, so all that settling does is told by the state where it ends and the values that it wrote
// last. Each such ending comes from a set of assignments. After the second report both runners start from one
// assignment, but for what the first firings wrote, so the two orders are compared with no second copy of any variable.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "adapt/running/dynamics.hpp"

namespace infuse::adapt {

class Orders {
 public:
  explicit Orders(const Dynamics& dynamics);

  /// Where a runner fires the transition: it is the first declared of those that are enabled, and leads somewhere.
  [[nodiscard]] const bdd& chosen(Id transition) const { return chosen_[transition]; }

  /// By sensor: the assignments of a state in which it matters whether that sensor reports before settling or after.
  const std::map<Id, bdd>& premature(Id state);

  /// What the sensor reports to show that an assignment is premature.
  Assignment late_report(Id state, const Assignment& early, Id sensor);

 private:
  using Effect = std::map<Id, Cell>;  // It is indexed by quantity.

  struct Ending {
    Id state;
    Effect effect;
    bdd origins;
  };

  const std::vector<Ending>& endings(Id state);
  const bdd& divergent(Id state, const Ending& first, std::optional<Id> late_sensor);
  [[nodiscard]] bdd same_settings(const Effect& one, const Effect& other) const;
  [[nodiscard]] Literals literals_of(const Effect& effect) const;

  const Dynamics& dynamics_;
  const Model& model_;
  const Encoding& encoding_;
  std::vector<bdd> chosen_;
  std::map<Id, std::vector<Ending>> endings_;
  std::map<std::tuple<Id, Id, Effect>, bdd> divergent_;
  std::map<Id, std::map<Id, bdd>> premature_;
};

}  // namespace infuse::adapt
