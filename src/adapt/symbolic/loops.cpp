#include "adapt/symbolic/loops.hpp"

#include <algorithm>

#include "adapt/methods/components.hpp"
#include "adapt/symbolic/demands.hpp"
#include "adapt/symbolic/depth_first_loops.hpp"
#include "adapt/symbolic/sketch.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {
namespace {

constexpr std::ptrdiff_t most_written_when_easy = 7;  // of the tracked variables; each doubles the pairs of a sketch
constexpr Id most_variables_to_discard = 20;          // that takes diagrams over all of them
constexpr std::int64_t first_effort = 30'000;         // in nodes
constexpr std::int64_t growth_of_effort = 4;

}  // namespace

LoopSearch::LoopSearch(const Model& model, const Encoding& encoding, const std::vector<bdd>& leads)
    : model_(model), encoding_(encoding), guards_(leads.size()) {
  TimeBudget::begin("looking for cycles");
  const Ids components = strong_components(
      model.states.size(), [&](Id state) { return model.states[state].exits.size(); },
      [&](Id state, Id edge) {
        const Id exit = model.states[state].exits[edge];
        return is_empty(leads[exit]) ? std::nullopt : std::optional{model.transitions[exit].target};
      });
  for (Id id = 0; id < leads.size(); ++id) {
    const bool can_return = components[model.transitions[id].source] == components[model.transitions[id].target];
    if (can_return) guards_[id] = {leads[id], encoding.support(leads[id])};
  }
}

std::optional<Loop> LoopSearch::find(Id first, const bdd& origins) try {
  return refine(first, origins & guards_[first].set);
} catch (const OutOfNodes&) {
  throw CycleOutOfNodes{first};
}

std::optional<Ids> LoopSearch::find_by_turns(Id first, const bdd& origins) const try {
  const bdd start = origins & guards_[first].set;
  if (is_empty(start)) return std::nullopt;
  LoopQuestion question{model_, encoding_, guards_, first, {start, encoding_.support(start)}};
  const auto within = [&](Effort effort, const auto& search) -> std::optional<std::optional<Ids>> {
    question.effort = effort;
    try {
      return search();
    } catch (const Effort::Spent&) {
      return std::nullopt;
    }
  };
  const auto sketch = [&] { return Sketch{question, model_.all_variables()}.loop(); };
  const auto strands = [&] { return DepthFirstLoops{question}.loop(); };
  // A sketch keeps what it makes, so it stays well within the budget until it is the last hope.
  for (std::int64_t nodes = first_effort; nodes < budget_of_nodes() / 2; nodes *= growth_of_effort) {
    if (const auto answer = within(Effort{nodes}, sketch)) return *answer;
    if (const auto answer = within(Effort{nodes * growth_of_effort}, strands)) return *answer;
  }
  if (const auto answer = within(Effort{}, strands)) return *answer;
  question.effort = {};
  return sketch();
} catch (const OutOfNodes&) {
  throw CycleOutOfNodes{first};
}

std::optional<Loop> LoopSearch::refine(Id first, const bdd& origins) {
  if (is_empty(origins)) return std::nullopt;
  const LoopQuestion question{model_, encoding_, guards_, first, {origins, encoding_.support(origins)}};
  // Once the transients are gone, so little is left that nothing is gained by tracking less than everything.
  for (Ids tracked = has_discarded_ ? model_.all_variables() : Ids{};; make_set(tracked)) {
    const auto written =
        std::ranges::count_if(tracked, [this](Id id) -> bool { return encoding_.layout().written[id]; });
    if (!has_discarded_ && written > most_written_when_easy && model_.variables.size() <= most_variables_to_discard) {
      discard_transients();
      return find(first, origins);
    }
    const std::optional<Ids> sketched = Sketch{question, tracked}.loop();
    if (!sketched) return std::nullopt;
    Demands demands{question, *sketched};
    if (const auto origin = demands.origin()) return Loop{*origin, *sketched};
    std::ranges::copy(std::move(demands).conflict(tracked), std::back_inserter(tracked));
  }
}

void LoopSearch::discard_transients() {
  has_discarded_ = true;
  const Effort effort;
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    for (Id id = 0; id < model_.states.size(); ++id) {
      effort.check();
      const State& state = model_.states[id];
      bdd entered;
      bdd left;
      for (const Id entry : state.entries) entered |= encoding_.after(guards_[entry].set, model_.rule_of(entry).action);
      for (const Id exit : state.exits) left |= guards_[exit].set;
      const auto narrow = [&](Id transition, const bdd& bound) {
        const bdd narrowed = guards_[transition].set & bound;
        shrunk |= static_cast<bool>(narrowed != guards_[transition].set);
        guards_[transition].set = narrowed;
      };
      for (const Id exit : state.exits) narrow(exit, entered);
      for (const Id entry : state.entries) narrow(entry, encoding_.given(left, model_.rule_of(entry).action));
    }
  }
  for (Guard& guard : guards_) guard.support = encoding_.support(guard.set);
}

void check_cycles(const Model& model, const Encoding& encoding, const std::vector<bdd>& leads, Findings& findings) {
  if (!findings.wants(Kind::cycle)) return;
  LoopSearch search{model, encoding, leads};
  std::vector<bool> reported(leads.size());
  for (Id first = 0; first < leads.size(); ++first) {
    if (reported[first]) continue;
    std::optional<Loop> loop = search.find(first, leads[first]);
    if (!loop) {
      search.rule_out(first);
      continue;
    }
    // One loop proves every transition on it.
    const Ids& transitions = loop->transitions;
    for (auto next = transitions.begin(); next != transitions.end(); ++next) {
      if (!reported[*next]) {
        Ids rotated(transitions.size());
        std::rotate_copy(transitions.begin(), next, transitions.end(), rotated.begin());
        findings.add_cycle(rotated, {loop->origin});
        reported[*next] = true;
      }
      loop->origin.apply(model.rule_of(*next).action);
    }
  }
}

}  // namespace infuse::adapt
