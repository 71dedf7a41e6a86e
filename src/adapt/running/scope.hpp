// Decides whether steps lead from the start to some configurations, and by which firings.
//
// Where a machine rests, it soon forgets how it came there: the sensors that the state does not read are free. But a
// configuration that it only passes through depends on every condition since the last rest, and the union of those
// sets outgrows any diagram. So the scope is never built. It is enclosed:
//
//   known ⊆ scope ⊆ possible
//
// `known` is a few pieces for each state, each with its way from the start. `possible` is a fixed point that forgets,
// on entering a state, the sensors which that does not read. Nearly every question is settled by one of the two. For
// the rest, a search goes backwards within `possible` until it meets a piece or dries up, so every answer is exact.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "adapt/running/dynamics.hpp"

namespace infuse::adapt {

/// The transitions that are fired on a way from the start, with some reports between them.
using Route = Ids;

class RunningScope {
 public:
  explicit RunningScope(const Dynamics& dynamics);

  /// Nothing if no configuration of the place can be reached.
  [[nodiscard]] std::optional<Route> route_to(const Place& place) const;
  /// Quick, but nothing means nothing.
  [[nodiscard]] std::optional<Route> known_route_to(const Place& place) const;

  /// No step leads out of these sets.
  [[nodiscard]] const bdd& possible(Id state) const { return possible_[state]; }

 private:
  /// Reached configurations, with all that reports lead to from them.
  struct Piece {
    Place place;
    std::size_t parent;  // the start is its own
    Id transition;
  };

  using Layer = std::map<Id, bdd>;  // It is indexed by state.

  void enclose();
  [[nodiscard]] bdd blurred(Id state, const bdd& set, bool keeps_settings) const;
  void explore();
  [[nodiscard]] const Piece* piece_in(const Place& place) const;
  [[nodiscard]] Route route_of(const Piece& piece) const;
  [[nodiscard]] Route onwards(Route route, bdd set, const std::vector<Layer>& layers) const;

  const Dynamics& dynamics_;
  const Model& model_;
  std::vector<Ids> relevant_;  // by state: the variables that are read there, or by a property
  std::vector<bdd> possible_;
  std::vector<Piece> pieces_;
  std::vector<std::vector<std::size_t>> pieces_by_state_;
};

}  // namespace infuse::adapt
