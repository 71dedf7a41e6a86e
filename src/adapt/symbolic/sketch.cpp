#include "adapt/symbolic/sketch.hpp"

#include <algorithm>

namespace infuse::adapt {
namespace {

template <typename SetsByState>
bdd common(const SetsByState& sets, Id state, const bdd& set) {
  const auto found = sets.find(state);
  return found == sets.end() ? bddfalse : found->second & set;
}

}  // namespace

Sketch::Sketch(const LoopQuestion& question, Ids tracked)
    : question_(question), model_(question.model), encoding_(question.encoding), tracked_(std::move(tracked)) {
  bdd home = blurred(question.origins);
  for (const Id variable : tracked_) {
    levels_ &= encoding_.variable(variable) & at_origin(variable);
    home &= bdd_biimp(encoding_.variable(variable), at_origin(variable));
  }
  const auto start = [](Front& front, Id state, const bdd& set) {
    front.layers.emplace_back()[state] = front.seen[state] = set;
  };
  start(out_, model_.transitions[question.first].target, cross(question.first, true, home));
  start(back_, model_.transitions[question.first].source, home);
}

std::optional<Ids> Sketch::loop() && {
  for (Front* front = &out_; !front->layers.back().empty(); advance(*front)) {
    for (const auto& [state, set] : front->layers.back()) {
      const bdd meeting = common((front->forwards ? back_ : out_).seen, state, set);
      if (is_empty(meeting)) continue;
      const bdd pair = bdd_satoneset(meeting, levels_, bddfalse);
      Ids loop = retrace(out_, state, pair);
      loop.push_back(question_.first);
      std::ranges::reverse(loop);
      std::ranges::copy(retrace(back_, state, pair), std::back_inserter(loop));
      return loop;
    }
    front = out_.cost() <= back_.cost() ? &out_ : &back_;
  }
  return std::nullopt;
}

void Sketch::advance(Front& front) {
  std::map<Id, bdd> next;
  for (const auto& [state, set] : front.layers.back()) {
    question_.effort.check();
    for (const Id transition : edges(state, front.forwards)) {
      const bdd arrived = cross(transition, front.forwards, set);
      if (is_empty(arrived)) continue;
      bdd& seen = front.seen[end_of(transition, front.forwards)];
      const bdd fresh = arrived - seen;
      if (is_empty(fresh)) continue;
      seen |= fresh;
      next[end_of(transition, front.forwards)] |= fresh;
    }
  }
  front.layers.push_back(std::move(next));
}

/// The transitions from a pair that a front has seen to where it set out, in that order.
Ids Sketch::retrace(const Front& front, Id state, bdd set) {
  std::size_t distance = front.layers.size() - 1;
  while (is_empty(common(front.layers[distance], state, set))) --distance;
  Ids path;
  while (distance-- > 0) {
    for (const Id transition : edges(state, !front.forwards)) {
      const Id previous = end_of(transition, !front.forwards);
      if (!front.layers[distance].contains(previous)) continue;
      const bdd earlier = common(front.layers[distance], previous, cross(transition, !front.forwards, set));
      if (is_empty(earlier)) continue;
      path.push_back(transition);
      state = previous;
      set = earlier;
      break;
    }
  }
  return path;
}

const Ids& Sketch::edges(Id state, bool forwards) const {
  return forwards ? model_.states[state].exits : model_.states[state].entries;
}

Id Sketch::end_of(Id transition, bool forwards) const {
  return forwards ? model_.transitions[transition].target : model_.transitions[transition].source;
}

bdd Sketch::cross(Id transition, bool forwards, const bdd& set) {
  if (is_empty(question_.guards[transition].set)) return bddfalse;
  if (tracked_.empty()) return set;
  const auto [guard, fresh] = blurred_guards_.try_emplace(transition);
  if (fresh) guard->second = blurred(question_.guards[transition]);
  Literals action = model_.rule_of(transition).action;
  std::erase_if(action, [this](Literal literal) { return !has(tracked_, literal.variable); });
  return forwards ? encoding_.after(set & guard->second, action) : encoding_.given(set, action) & guard->second;
}

/// What a guard that is not empty says about the tracked variables.
bdd Sketch::blurred(const Guard& guard) const {
  Ids untracked;
  std::ranges::set_difference(guard.support, tracked_, std::back_inserter(untracked));
  return untracked.size() == guard.support.size() ? bddtrue : encoding_.exists(guard.set, untracked);
}

bdd Sketch::at_origin(Id variable) const {
  return bdd_ithvar(encoding_.layout().level_of[variable] + (encoding_.layout().written[variable] ? 1 : 0));
}

}  // namespace infuse::adapt
