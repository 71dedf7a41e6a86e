#include "adapt/symbolic/reach.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

#include "adapt/symbolic/worklist.hpp"

namespace infuse::adapt {

Reach::Reach(const Model& model, Encoding& encoding, const Activation<bdd>& activation)
    : model_(model),
      encoding_(encoding),
      activation_(activation),
      moves_(moves_of(model, encoding)),
      variables_(model.all_variables()),
      valid_(encoding.valid_in(model.initial_state)),
      reached_(model.states.size()),
      balls_(model.states.size()),
      growing_{model.initial_state} {
  reached_[model.initial_state] = encoding.cube(model.initial_assignment.values_of(variables_));
  balls_[model.initial_state].push_back({0, reached_[model.initial_state]});
  saturate();
}

void Reach::saturate() {
  TimeBudget::begin("finding what can be reached");
  Worklist pending{model_.states.size()};
  pending.add(model_.initial_state);
  while (const std::optional<Id> next = pending.take()) {
    TimeBudget::check();
    const Id state = *next;
    reached_[state] = closed_under_moves(state, reached_[state]);
    for (const Id exit : model_.states[state].exits) {
      const Id target = model_.transitions[exit].target;
      const bdd larger = reached_[target] | fired(exit, reached_[state]);
      if (larger == reached_[target]) continue;
      reached_[target] = larger;
      pending.add(target);
    }
  }
}

bdd Reach::closed_under_moves(Id state, const bdd& set) const {
  // A variable that neither a rule here nor an assumption mentions can take any value at once.
  const Ids read = model_.read_in(state);
  Ids idle;
  std::vector<const Move*> others;
  for (const Move& move : moves_) {
    if (has(read, move.cause.variable) || encoding_.layout().group_of[move.cause.variable]) {
      others.push_back(&move);
    } else if (move.cause.value) {
      idle.push_back(move.cause.variable);
    }
  }
  const bdd& stable = activation_.stable[state];
  bdd resting = encoding_.exists(set & stable, idle);
  bdd wandered = resting;
  for (bdd before; before != resting;) {
    before = resting;
    for (const Move* move : others) {
      wandered |= after(*move, resting);
      resting = wandered & stable;
    }
  }
  return set | wandered;
}

Evidence Reach::evidence(Id state, const bdd& examples) {
  Evidence evidence = nearest(state, [&](const bdd& ball) {
    const bdd near = ball & examples;
    return is_empty(near) ? std::nullopt : std::optional{encoding_.example(near)};
  });
  evidence.count = encoding_.count(examples);
  return evidence;
}

Evidence Reach::nearest(Id state, const std::function<std::optional<Assignment>(const bdd&)>& choose) {
  for (std::size_t i = 0;; ++i) {
    while (i == balls_[state].size()) grow();
    const std::optional<Assignment> chosen = choose(balls_[state][i].set);
    if (!chosen) continue;
    std::vector<Step> trace(balls_[state][i].steps);
    Assignment assignment = *chosen;
    for (std::size_t steps = trace.size(); steps-- > 0;) trace[steps] = step_back(state, assignment, steps);
    return {.example = *chosen, .trace = std::move(trace)};
  }
}

void Reach::grow() {
  if (growing_.empty()) throw std::logic_error("a finding has no example in scope");
  std::map<Id, bdd> arrivals;
  for (const Id state : growing_) {
    TimeBudget::check();
    const bdd& set = balls_[state].back().set;
    arrivals[state] |= after_any_move(set & activation_.stable[state]);
    for (const Id exit : model_.states[state].exits) arrivals[model_.transitions[exit].target] |= fired(exit, set);
  }
  growing_.clear();
  for (const auto& [state, arrived] : arrivals) {
    const bdd known = ball(state, steps_);
    const bdd larger = known | arrived;
    if (larger == known) continue;
    balls_[state].push_back({steps_ + 1, larger});
    growing_.push_back(state);
  }
  ++steps_;
}

/// May include members of `stable` itself. One pass makes every change of a single variable: below a node, either its
/// own variable flips, or one further down does.
bdd Reach::after_any_move(const bdd& stable) const {
  const Diagram diagram{stable};
  std::vector<bdd> flipped(Diagram::first_test);
  flipped.reserve(diagram.nodes.size());
  for (const Node& node : std::span{diagram.nodes}.subspan(Diagram::first_test)) {
    bdd low = flipped[node.low];
    bdd high = flipped[node.high];
    if (model_.variables[encoding_.layout().variable_at[static_cast<std::size_t>(node.level)]].sensor) {
      low |= diagram.nodes[node.high].set;
      high |= diagram.nodes[node.low].set;
    }
    flipped.push_back(bdd_ite(bdd_ithvar(node.level), high, low));
  }
  bdd moved = flipped[diagram.root] & valid_;
  for (const Move& move : moves_) {
    if (move.effect.size() > 1) moved |= after(move, stable);
  }
  return moved;
}

bdd Reach::after(const Move& move, const bdd& stable) const {
  return encoding_.after(encoding_.given(stable, {{move.cause.variable, !move.cause.value}}), move.effect) & valid_;
}

bdd Reach::fired(Id transition, const bdd& set) const {
  return encoding_.after(set & activation_.leads[transition], model_.rule_of(transition).action);
}

bdd Reach::ball(Id state, std::size_t steps) const {
  const auto beyond = std::ranges::upper_bound(balls_[state], steps, {}, &Ball::steps);
  return beyond == balls_[state].begin() ? bddfalse : std::prev(beyond)->set;
}

/// Moves a configuration to a predecessor that is within `steps` of the start, and returns the step between them.
Step Reach::step_back(Id& state, Assignment& assignment, std::size_t steps) const {
  const bdd here = encoding_.cube(assignment.values_of(variables_));
  const auto undo = [&](const Literals& effect, Id source, const bdd& guard, const bdd& further_guard) {
    const auto holds = [&](Literal literal) { return assignment[literal.variable] == literal.value; };
    if (!std::ranges::all_of(effect, holds)) return false;
    const bdd before = encoding_.given(here, effect) & further_guard & guard & ball(source, steps);
    if (is_empty(before)) return false;
    state = source;
    assignment = encoding_.nearest(before, assignment);
    return true;
  };
  for (const Id entry : model_.states[state].entries) {
    const Rule& rule = model_.rule_of(entry);
    if (undo(rule.action, model_.transitions[entry].source, activation_.leads[entry], bddtrue)) {
      return {Step::Verb::fire, rule.name};
    }
  }
  for (const auto& [cause, effect] : moves_) {
    if (undo(effect, state, activation_.stable[state], !encoding_.cube({cause}))) {
      return {cause.value ? Step::Verb::set : Step::Verb::clear, model_.variables[cause.variable].name};
    }
  }
  throw std::logic_error("a reached configuration has no predecessor");
}

}  // namespace infuse::adapt
