// One finding for each loop. Loops that share their rules can be exponentially many, so one is reported only if it has
// a transition that is on none before it. Every transition that can fire on a loop is then on a reported one.
#include "adapt/running/check_context.hpp"
#include "adapt/symbolic/loops.hpp"

namespace infuse::adapt {
namespace {

Ids starting_at(const Ids& loop, std::size_t place) {
  Ids rotated(loop.size());
  std::rotate_copy(loop.begin(), loop.begin() + static_cast<std::ptrdiff_t>(place), loop.end(), rotated.begin());
  return rotated;
}

/// A loop, with the configurations before each of its firings.
struct Circuit {
  Circuit(const Dynamics& dynamics, const std::vector<bdd>& leads, const Ids& loop)
      : places(loop.size()), approaches(loop.size()) {
    const Model& model = dynamics.model;
    bdd lasting = dynamics.valid;  // from where the loop can be fired for ever: after one lap, all laps are alike
    for (int lap = 0; lap < 2; ++lap) {
      for (std::size_t i = loop.size(); i-- > 0;) lasting = dynamics.before_firing(loop[i], lasting) & leads[loop[i]];
    }
    bdd closed = lasting;
    for (const Id transition : loop) closed = dynamics.after_firing(transition, closed);
    for (std::size_t i = 0; i < loop.size(); ++i) {
      places[i] = {model.transitions[loop[i]].source, closed};
      closed = dynamics.after_firing(loop[i], closed);
    }
    for (std::size_t i = loop.size(); i-- > 0;) {
      lasting = dynamics.before_firing(loop[i], lasting) & leads[loop[i]];
      approaches[i] = {places[i].state, lasting};
    }
  }

  std::vector<Place> places;
  /// From these, one lap leads onto the loop. They leave open what it only writes, and so are found sooner.
  std::vector<Place> approaches;
};

std::optional<Goal> goal_of(const CheckContext& context, const Ids& loop, const Circuit& circuit) {
  std::optional<Goal> goal;
  const auto consider = [&](std::size_t place, std::optional<Route> route) {
    if (!route || (goal && goal->route.size() <= route->size())) return;
    goal = {circuit.places, std::move(*route), circuit.approaches[place].set, starting_at(loop, place)};
  };
  for (std::size_t i = 0; i < loop.size(); ++i) consider(i, context.scope.known_route_to(circuit.approaches[i]));
  if (!goal) consider(0, context.scope.route_to(circuit.approaches.front()));
  return goal;
}

void file_loop(const CheckContext& context, const Ids& loop, Goal goal) {
  const Model& model = context.model;
  Ids rules(loop.size());
  std::ranges::transform(loop, rules.begin(), [&](Id transition) { return model.transitions[transition].rule; });
  PendingFinding pending_finding{Kind::cycle, rules};
  make_set(pending_finding.fault.rules);
  pending_finding.goal = std::move(goal);
  context.file(std::move(pending_finding), [&model, rules](Finding& finding, const Witness& witness) {
    finding.loop = model.rules.names(starting_at(rules, witness.place));
  });
}

}  // namespace

bool find_loops(const CheckContext& context, std::vector<bdd> leads,
                const std::function<bool(const Ids&, Goal)>& suffices) {
  const Model& model = context.model;
  for (Id id = 0; id < leads.size(); ++id) {
    const Id source = model.transitions[id].source;
    leads[id] &= context.scope.route_to({source, leads[id]}) ? context.scope.possible(source) : bddfalse;
  }
  LoopSearch search{model, context.dynamics.encoding, leads};
  std::vector<bool> is_reported(leads.size());
  for (Id first = 0; first < leads.size(); ++first) {
    for (bdd origins = leads[first]; !is_reported[first];) {
      const std::optional<Ids> loop = search.find_by_turns(first, origins);
      if (!loop) {
        search.rule_out(first);
        break;
      }
      const Circuit circuit{context.dynamics, leads, *loop};
      origins -= circuit.approaches.front().set;
      if (std::optional<Goal> goal = goal_of(context, *loop, circuit)) {
        for (const Id transition : *loop) is_reported[transition] = true;
        if (suffices(*loop, std::move(*goal))) return true;
      }
    }
  }
  return false;
}

void check_running_cycles(const CheckContext& context) {
  std::vector<bdd> leads = context.dynamics.activation.leads;
  for (Id id = 0; id < leads.size(); ++id) {
    const auto [rule, source, target] = context.model.transitions[id];
    if (context.findings.ignores(Kind::cycle, source, {rule})) leads[id] = bddfalse;
  }
  find_loops(context, std::move(leads), [&](const Ids& loop, Goal goal) {
    file_loop(context, loop, std::move(goal));
    return false;
  });
}

}  // namespace infuse::adapt
