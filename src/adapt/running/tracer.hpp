// Gives findings their examples and traces.
//
// One breadth-first search from the start serves them all, and its traces are the shortest. But its sets count changes,
// and for a large machine they can outgrow the budget though the findings came easily. The search then stops, and each
// finding that is left follows its route, with few reports before each firing.
#pragma once

#include <functional>
#include <vector>

#include "adapt/configuration.hpp"
#include "adapt/running/breadth_first_search.hpp"
#include "adapt/running/scope.hpp"

namespace infuse::adapt {

/// Where a finding's examples are, and a way to some of them.
struct Goal {
  std::vector<Place> places;
  Route route;
  bdd arrival;   ///< What the route leads into.
  Ids sequel{};  ///< The firings from there into one of the places, if it is not in one yet.
};

struct Witness {
  explicit Witness(const Model& model) : example(model.initial_assignment), reached(model) {}

  /// Takes one more step. A value that stays in its cell stays as it is.
  void follow(const Model& model, const Hop& hop);

  Assignment example;
  Configuration reached;  ///< The same, with real values.
  std::vector<Step> trace;
  std::size_t place = 0;
};

class Tracer {
 public:
  using Answer = std::function<void(const Witness&)>;

  Tracer(const Dynamics& dynamics, std::size_t max_nodes) : dynamics_(dynamics), max_nodes_(max_nodes) {}

  void ask(Goal goal, Answer answer) { questions_.push_back({std::move(goal), std::move(answer)}); }

  /// Returns how many of the traces may not be the shortest.
  std::size_t answer_all() &&;

 private:
  struct Question {
    Goal goal;
    Answer answer;  // empty once it is given
  };

  /// Returns how many steps every question that is left needs at least.
  std::size_t answer_nearest_first();
  [[nodiscard]] bdd aim_of(const Goal& goal) const;
  [[nodiscard]] Witness follow_route(const Goal& goal) const;
  void report_into(const bdd& set, Witness& witness) const;

  const Dynamics& dynamics_;
  std::size_t max_nodes_;
  std::vector<Question> questions_;
};

}  // namespace infuse::adapt
