#include "adapt/symbolic/depth_first_loops.hpp"

#include <algorithm>

namespace infuse::adapt {

DepthFirstLoops::DepthFirstLoops(const LoopQuestion& question)
    : question_(question), model_(question.model), encoding_(question.encoding), path_{question.first} {}

std::optional<Ids> DepthFirstLoops::loop() && {
  Effort effort = question_.effort;
  std::vector<Choice> choices;  // one for each firing that has joined the path
  for (bdd origins = question_.origins.set; !closes(origins);) {
    effort.charge(static_cast<std::int64_t>(path_.size()));
    effort.check();
    choices.push_back(choice_for(origins));
    while (choices.back().untried.empty()) {
      choices.pop_back();
      if (choices.empty()) return std::nullopt;
      if (choices.back().at_front) {
        path_.pop_front();
      } else {
        path_.pop_back();
      }
    }
    auto& [at_front, untried] = choices.back();
    if (at_front) {
      path_.push_front(untried.back().transition);
    } else {
      path_.push_back(untried.back().transition);
    }
    origins = without_repeats(untried.back().origins, at_front);
    untried.pop_back();
  }
  Ids loop(path_.size());
  std::ranges::rotate_copy(path_, path_.begin() + std::ranges::count(choices, true, &Choice::at_front), loop.begin());
  return loop;
}

DepthFirstLoops::Choice DepthFirstLoops::choice_for(const bdd& origins) const {
  Choice front{true};
  for (const Id entry : model_.states[state_at(0)].entries) {
    const bdd longer = encoding_.given(origins, model_.rule_of(entry).action) & question_.guards[entry].set;
    if (!is_empty(longer)) front.untried.push_back({entry, longer});
  }
  Choice back{false};
  const Literals written = effect(0, path_.size());
  for (const Id exit : model_.states[state_at(path_.size())].exits) {
    if (back.untried.size() >= front.untried.size()) return front;
    const bdd longer = origins & encoding_.given(question_.guards[exit].set, written);
    if (!is_empty(longer)) back.untried.push_back({exit, longer});
  }
  return back;
}

/// Leaves out the origins for which the newest end is a configuration that lies between the ends.
bdd DepthFirstLoops::without_repeats(bdd origins, bool at_front) const {
  const std::size_t last = path_.size();
  for (std::size_t place = 1; place < last && !is_empty(origins); ++place) {
    if (state_at(place) != state_at(at_front ? 0 : last)) continue;
    origins -= at_front ? encoding_.cube(effect(0, place))
                        : encoding_.given(encoding_.cube(effect(place, last)), effect(0, place));
  }
  return origins;
}

bool DepthFirstLoops::closes(const bdd& origins) const {
  return state_at(0) == state_at(path_.size()) && !is_empty(encoding_.given(origins, effect(0, path_.size())));
}

Literals DepthFirstLoops::effect(std::size_t from, std::size_t to) const {
  std::map<Id, bool> written;
  for (std::size_t place = from; place < to; ++place) {
    for (const auto [variable, value] : model_.rule_of(path_[place]).action) written[variable] = value;
  }
  Literals literals;
  literals.reserve(written.size());
  for (const auto& [variable, value] : written) literals.push_back({variable, value});
  return literals;
}

Id DepthFirstLoops::state_at(std::size_t place) const {
  return place < path_.size() ? model_.transitions[path_[place]].source : model_.transitions[path_.back()].target;
}

}  // namespace infuse::adapt
