#include "adapt/running/breadth_first_search.hpp"

#include <utility>

namespace infuse::adapt {

BreadthFirstSearch::BreadthFirstSearch(const Dynamics& dynamics, Id state, Assignment origin, Ids sensors,
                                       Firings firings)
    : dynamics_(dynamics),
      model_(dynamics.model),
      origin_(std::move(origin)),
      sensors_(std::move(sensors)),
      firings_(firings),
      rings_{{state, {{0, dynamics.only(origin_)}}}},
      grown_{state} {}

bool BreadthFirstSearch::spread(const std::function<bool()>& should_stop) {
  if (grown_.empty()) throw std::logic_error("a finding has no example in scope");
  std::map<Id, bdd> arrivals;
  for (const Id state : std::exchange(grown_, {})) {
    if (should_stop && should_stop()) return false;
    const bdd set = reached(state);
    arrivals[state] |= dynamics_.around_one_of(set & dynamics_.activation.stable[state], sensors_) & dynamics_.valid;
    if (firings_ == Firings::none) continue;
    for (const Id exit : model_.states[state].exits) {
      arrivals[model_.transitions[exit].target] |= dynamics_.after_firing(exit, set);
    }
  }
  for (const auto& [state, arrived] : arrivals) {
    if (should_stop && should_stop()) return false;
    const bdd known = reached(state);
    const bdd larger = known | arrived;
    if (larger == known) continue;
    rings_[state].push_back({steps_ + 1, larger});
    nodes_ += static_cast<std::size_t>(bdd_nodecount(larger));
    grown_.push_back(state);
  }
  ++steps_;
  return true;
}

/// The steps are found backwards, and their values are then chosen forwards, so that a report changes no more than it
/// must.
std::vector<Hop> BreadthFirstSearch::way_to(const Place& place) const {
  std::vector<Hop> way(steps_);
  std::vector<bdd> needed(steps_ + 1, place.set);  // before each step, and at the end
  Place at{place.state, dynamics_.only(dynamics_.choose(reached(place.state) & place.set, origin_))};
  for (std::size_t i = steps_; i-- > 0;) {
    const auto& [verb, subject, result] = way[i] = step_back(at, i);
    needed[i] = verb == Step::Verb::fire
                    ? dynamics_.before_firing(subject, needed[i + 1])
                    : dynamics_.around(needed[i + 1], subject) & dynamics_.activation.stable[at.state];
  }
  Assignment now = origin_;
  for (std::size_t i = 0; i < steps_; ++i) {
    if (way[i].verb == Step::Verb::fire) {
      now.apply(model_.rule_of(way[i].subject).action);
    } else {
      now = dynamics_.after_report(now, way[i].subject, needed[i + 1]);
    }
    way[i].result = now;
  }
  return way;
}

bdd BreadthFirstSearch::within(Id state, std::size_t steps) const {
  const auto rings = rings_.find(state);
  if (rings == rings_.end()) return bddfalse;
  const auto beyond = std::ranges::upper_bound(rings->second, steps, {}, &Ring::steps);
  return beyond == rings->second.begin() ? bddfalse : std::prev(beyond)->within;
}

/// Moves some configurations to predecessors that are within `steps` of the origin, and returns the step between them.
/// Reports are tried first, so that each comes no sooner than it is needed.
Hop BreadthFirstSearch::step_back(Place& at, std::size_t steps) const {
  const auto moves_to = [&](Id state, const bdd& before) {
    const bdd near = before & within(state, steps);
    if (!is_empty(near)) at = {state, near};
    return !is_empty(near);
  };
  for (const Id sensor : sensors_) {
    const bdd before = dynamics_.around(at.set, sensor) & dynamics_.activation.stable[at.state];
    if (moves_to(at.state, before)) return {Step::Verb::report, sensor};
  }
  for (const Id entry : model_.states[at.state].entries) {
    const Id source = model_.transitions[entry].source;
    if (firings_ == Firings::all && moves_to(source, dynamics_.before_firing(entry, at.set)))
      return {Step::Verb::fire, entry};
  }
  throw std::logic_error("a reached configuration has no predecessor");
}

}  // namespace infuse::adapt
