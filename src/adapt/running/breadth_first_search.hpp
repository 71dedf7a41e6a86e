// What lies within 1, 2, 3... steps of one configuration, and a shortest way to each.
#pragma once

#include <map>
#include <vector>

#include "adapt/running/dynamics.hpp"

namespace infuse::adapt {

struct Hop {
  Step::Verb verb;
  Id subject;  ///< The transition that fires, or the sensor that reports.
  Assignment result;
};

class BreadthFirstSearch {
 public:
  enum class Firings : bool { none, all };

  /// Only these sensors report.
  BreadthFirstSearch(const Dynamics& dynamics, Id state, Assignment origin, Ids sensors, Firings firings);

  /// The states that the last step added to, sorted.
  [[nodiscard]] const Ids& grown() const { return grown_; }
  /// All of a state that has been reached.
  [[nodiscard]] bdd reached(Id state) const { return within(state, steps_); }

  /// Takes one more step, unless `should_stop` says otherwise on the way; after that the search is good for nothing.
  bool spread(const std::function<bool()>& should_stop = nullptr);

  /// Of all the sets that are kept.
  [[nodiscard]] std::size_t nodes() const { return nodes_; }

  /// To a member of a set that the last step was the first to meet.
  [[nodiscard]] std::vector<Hop> way_to(const Place& place) const;

 private:
  struct Ring {
    std::size_t steps;
    bdd within;
  };

  [[nodiscard]] bdd within(Id state, std::size_t steps) const;
  Hop step_back(Place& at, std::size_t steps) const;

  const Dynamics& dynamics_;
  const Model& model_;
  Assignment origin_;
  Ids sensors_;
  Firings firings_;
  std::map<Id, std::vector<Ring>> rings_;  // by state, an entry for each time that it grew
  Ids grown_;
  std::size_t steps_ = 0;
  std::size_t nodes_ = 0;
};

}  // namespace infuse::adapt
