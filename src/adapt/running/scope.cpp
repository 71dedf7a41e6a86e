#include "adapt/running/scope.hpp"

#include "adapt/symbolic/worklist.hpp"

namespace infuse::adapt {
namespace {

// These only shift work between the bounds and the search. Past the first two, `possible` forgets a state's settings
// too, and past the third it gives up on the state.
constexpr int most_nodes_with_settings = 5'000;
constexpr int most_growths_with_settings = 200;
constexpr int most_growths = 400;
constexpr std::size_t most_pieces_per_state = 32;

}  // namespace

RunningScope::RunningScope(const Dynamics& dynamics)
    : dynamics_(dynamics),
      model_(dynamics.model),
      possible_(model_.states.size()),
      pieces_by_state_(model_.states.size()) {
  for (Id state = 0; state < model_.states.size(); ++state) {
    Ids& relevant = relevant_.emplace_back(model_.read_in(state));
    if (const auto& invariant = model_.states[state].invariant) invariant->mentions(relevant);
    for (const Property& property : model_.properties) {
      if (const auto* always = std::get_if<Formula>(&property.claim)) always->mentions(relevant);
    }
    make_set(relevant);
  }
  enclose();
  explore();
}

void RunningScope::enclose() {
  std::vector<int> growths(model_.states.size());
  Worklist pending{model_.states.size()};
  const auto arrive = [&](Id state, const bdd& set) {
    bdd& possible = possible_[state];
    if (is_empty(set - possible)) return;
    int& grown = ++growths[state];
    possible |= dynamics_.after_reports(state, blurred(state, set, grown <= most_growths_with_settings));
    if (grown <= most_growths_with_settings && bdd_nodecount(possible) > most_nodes_with_settings) {
      grown = most_growths_with_settings;
    }
    if (grown == most_growths_with_settings) possible = dynamics_.after_reports(state, blurred(state, possible, false));
    if (grown == most_growths) possible = dynamics_.valid;
    pending.add(state);
  };
  arrive(model_.initial_state, dynamics_.only(model_.initial_assignment));
  while (const std::optional<Id> state = pending.take()) {
    for (const Id exit : model_.states[*state].exits) {
      arrive(model_.transitions[exit].target, dynamics_.after_firing(exit, possible_[*state]));
    }
  }
}

bdd RunningScope::blurred(Id state, const bdd& set, bool keeps_settings) const {
  Ids forgotten = dynamics_.encoding.support(set);
  std::erase_if(forgotten, [&](Id variable) {
    return has(relevant_[state], variable) || (keeps_settings && !model_.variables[variable].sensor);
  });
  return dynamics_.encoding.exists(set, forgotten) & dynamics_.valid;
}

/// Breadth first, so that routes are short. A piece is kept if the machine rests somewhere new, or passes through by a
/// transition for the first time.
void RunningScope::explore() {
  std::vector<bdd> rested(model_.states.size());
  std::vector<bool> has_passed(model_.transitions.size());
  const auto keep = [&](Id state, const bdd& set, std::size_t parent, Id transition) {
    pieces_by_state_[state].push_back(pieces_.size());
    pieces_.push_back({{state, set}, parent, transition});
    rested[state] |= set & dynamics_.activation.stable[state];
  };
  const Id first = model_.initial_state;
  keep(first, dynamics_.after_reports(first, dynamics_.only(model_.initial_assignment)), 0, 0);
  for (std::size_t next = 0; next < pieces_.size(); ++next) {
    const Place from = pieces_[next].place;
    for (const Id exit : model_.states[from.state].exits) {
      const Id target = model_.transitions[exit].target;
      const bool has_room = pieces_by_state_[target].size() < most_pieces_per_state;
      if (!has_room && has_passed[exit]) continue;
      const bdd arrived = dynamics_.after_firing(exit, from.set);
      const bdd resting = arrived & dynamics_.activation.stable[target];
      if (has_room && !is_empty(resting - rested[target])) {
        keep(target, dynamics_.after_reports(target, resting), next, exit);
      }
      if (has_passed[exit] || resting == arrived) continue;
      has_passed[exit] = true;
      keep(target, arrived - resting, next, exit);
    }
  }
}

std::optional<Route> RunningScope::known_route_to(const Place& place) const {
  const Piece* piece = piece_in(place);
  return piece != nullptr ? std::optional{route_of(*piece)} : std::nullopt;
}

std::optional<Route> RunningScope::route_to(const Place& place) const {
  const Place goal{place.state, place.set & possible_[place.state]};
  if (is_empty(goal.set)) return std::nullopt;
  if (std::optional<Route> route = known_route_to(goal)) return route;

  std::vector<Layer> layers;  // It is indexed by the number of firings that are still to come.
  Layer seen;
  for (Layer next{{goal.state, goal.set}}; !next.empty();) {
    Layer& layer = layers.emplace_back();
    for (const auto& [state, set] : std::exchange(next, {})) {
      if (is_empty(set - seen[state])) continue;
      seen[state] |= layer[state] = dynamics_.before_reports(state, set) & possible_[state];
      for (const Id entry : model_.states[state].entries) {
        const Id source = model_.transitions[entry].source;
        const bdd before = dynamics_.before_firing(entry, layer[state]) & possible_[source];
        if (is_empty(before)) continue;
        if (const Piece* piece = piece_in({source, before})) {
          Route route = route_of(*piece);
          route.push_back(entry);
          return onwards(std::move(route), before & piece->place.set, layers);
        }
        next[source] |= before;
      }
    }
  }
  return std::nullopt;
}

const RunningScope::Piece* RunningScope::piece_in(const Place& place) const {
  for (const std::size_t index : pieces_by_state_[place.state]) {
    if (!is_empty(pieces_[index].place.set & place.set)) return &pieces_[index];
  }
  return nullptr;
}

Route RunningScope::route_of(const Piece& piece) const {
  Route route;
  for (const Piece* at = &piece; at != pieces_.data(); at = &pieces_[at->parent]) route.push_back(at->transition);
  std::ranges::reverse(route);
  return route;
}

/// Extends a route, whose last firing leads from `set` into the last layer, through the others.
Route RunningScope::onwards(Route route, bdd set, const std::vector<Layer>& layers) const {
  set = dynamics_.after_firing(route.back(), set);
  for (std::size_t left = layers.size() - 1; left > 0; --left) {
    const Id state = model_.transitions[route.back()].target;
    const bdd here = dynamics_.after_reports(state, set);
    for (const Id exit : model_.states[state].exits) {
      const auto nearer = layers[left - 1].find(model_.transitions[exit].target);
      if (nearer == layers[left - 1].end()) continue;
      set = dynamics_.after_firing(exit, here) & nearer->second;
      if (is_empty(set)) continue;
      route.push_back(exit);
      break;
    }
  }
  return route;
}

}  // namespace infuse::adapt
