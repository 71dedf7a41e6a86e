// The questions that the thesis puts to a planner (6.3), answered with diagrams: the checks of `local`, confined to
// what can happen from the start. Only here does an invariant mean anything, and every example comes with a trace.
#include "adapt/methods/hazards.hpp"
#include "adapt/methods/methods.hpp"
#include "adapt/symbolic/loops.hpp"
#include "adapt/symbolic/reach.hpp"

namespace infuse::adapt {
namespace {

using ReachableAnalysis = Analysis<Encoding, Reach>;

void check_invariants(const ReachableAnalysis& analysis) {
  for (Id state = 0; state < analysis.model.states.size(); ++state) {
    const auto& invariant = analysis.model.states[state].invariant;
    if (!invariant) continue;
    const bdd stable = analysis.scope.within(state, analysis.activation.stable[state]);
    analysis.report({Kind::invariant_violation, state}, stable - where(analysis.algebra, *invariant));
  }
}

void check_reachable_cycles(const ReachableAnalysis& analysis) {
  const std::vector<bdd>& leads = analysis.activation.leads;
  LoopSearch search{analysis.model, analysis.algebra, leads};
  for (Id first = 0; first < leads.size(); ++first) {
    const Id state = analysis.model.transitions[first].source;
    // A loop that has one configuration in scope has them all, so no later search needs this transition.
    if (!search.find(first, analysis.scope.within(state, leads[first]))) {
      search.rule_out(first);
      continue;
    }
    std::optional<Loop> loop;
    Evidence evidence = analysis.scope.nearest(state, [&](const bdd& near) {
      loop = search.find(first, near & leads[first]);
      return loop ? std::optional{loop->origin} : std::nullopt;
    });
    analysis.findings.add_cycle(loop->transitions, std::move(evidence));
  }
}

}  // namespace

void verify_reachable(const Model& model, const Options& options, Encoding& encoding, Findings& findings) {
  const Activation<bdd> activation = activation_of(model, encoding);
  Reach scope{model, encoding, activation};
  const ReachableAnalysis analysis{model, encoding, activation, scope, findings};
  check_rules(analysis);
  check_invariants(analysis);
  if (findings.wants(Kind::cycle)) check_reachable_cycles(analysis);
  if (options.hazards) check_hazards(analysis);
}

}  // namespace infuse::adapt
