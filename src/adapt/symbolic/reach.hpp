// The configurations that steps lead to from the start, and the shortest way to each.
//
// Two fixed points, with one set of assignments for each state. The whole scope is found in whatever order is quickest,
// since that keeps the sets simple. Traces need what lies within 1, 2, 3... steps; such sets count changes and are far
// larger, so they are grown only until the finding at hand shows up in one.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "adapt/findings.hpp"
#include "adapt/methods/activation.hpp"
#include "adapt/symbolic/environment.hpp"

namespace infuse::adapt {

/// The scope of `reachable`. The encoding must include all assumptions in every state.
class Reach {
 public:
  static constexpr auto dead_rules = Findings::InUnreachableStates::skip;

  Reach(const Model& model, Encoding& encoding, const Activation<bdd>& activation);

  [[nodiscard]] bdd within(Id state, const bdd& set) const { return reached_[state] & set; }
  /// The examples must be in scope, and not empty.
  Evidence evidence(Id state, const bdd& examples);

  /// Offers ever larger sets of a state's assignments, the nearest first, until `choose` picks a member, which it must
  /// do for the whole scope at the latest. Returns that member with its trace.
  Evidence nearest(Id state, const std::function<std::optional<Assignment>(const bdd&)>& choose);

 private:
  /// What is reached of a state within a number of steps.
  struct Ball {
    std::size_t steps;
    bdd set;
  };

  void saturate();
  [[nodiscard]] bdd closed_under_moves(Id state, const bdd& set) const;
  void grow();
  [[nodiscard]] bdd after_any_move(const bdd& stable) const;
  [[nodiscard]] bdd after(const Move& move, const bdd& stable) const;
  [[nodiscard]] bdd fired(Id transition, const bdd& set) const;
  [[nodiscard]] bdd ball(Id state, std::size_t steps) const;
  Step step_back(Id& state, Assignment& assignment, std::size_t steps) const;

  const Model& model_;
  Encoding& encoding_;
  const Activation<bdd>& activation_;
  std::vector<Move> moves_;
  Ids variables_;
  bdd valid_;
  std::vector<bdd> reached_;              // by state
  std::vector<std::vector<Ball>> balls_;  // by state, an entry for each time that it grew
  Ids growing_;                           // the states that grew with the last step
  std::size_t steps_ = 0;
};

}  // namespace infuse::adapt
