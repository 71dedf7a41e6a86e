// The faults that show within one firing, found state by state (thesis, Algorithms 6, 9, 12 and 15).
//
// A fault's examples are an intersection of two activation sets, cut down to a *scope*. The cost is one intersection
// for each pair of rules that share a state and a priority, or that follow one another.
#pragma once

#include <utility>
#include <vector>

#include "adapt/findings.hpp"
#include "adapt/methods/activation.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {

/// The scope of the static methods: every configuration.
template <Algebra A>
struct Everywhere {
  using Set = typename A::Set;
  static constexpr auto dead_rules = Findings::InUnreachableStates::report;

  [[nodiscard]] Set within(Id /*state*/, const Set& set) const { return set; }
  Evidence evidence(Id /*state*/, const Set& examples) { return {algebra.example(examples), algebra.count(examples)}; }

  A& algebra;
};

/// What one run of a method works with.
template <Algebra A, typename Scope>
struct Analysis {
  using Set = typename A::Set;

  /// Reports the fault if it has examples, which must be in scope.
  void report(Fault fault, const Set& examples) const {
    TimeBudget::check();
    if (A::is_empty(examples) || !findings.wants(fault.kind)) return;
    Evidence evidence = scope.evidence(fault.state, examples);
    findings.add(std::move(fault), std::move(evidence));
  }

  const Model& model;
  A& algebra;
  const Activation<Set>& activation;
  Scope& scope;
  Findings& findings;
};

template <Algebra A, typename Scope>
void check_rules(const Analysis<A, Scope>& analysis) {
  const auto& [model, algebra, activation, scope, findings] = analysis;
  TimeBudget::begin("checking the rules");
  std::vector<Findings::Use> uses(model.transitions.size());
  for (Id state = 0; state < model.states.size(); ++state) {
    for (const std::span<const Id> rank : model.ranks(state)) {
      for (std::size_t i = 0; i < rank.size(); ++i) {
        const Transition& exit = model.transitions[rank[i]];
        const auto enabled = scope.within(state, activation.enabled[rank[i]]);
        const auto leads = enabled & activation.leads[rank[i]];
        uses[rank[i]] = {.enabled = !A::is_empty(enabled), .leads_somewhere = !A::is_empty(leads)};
        if (A::is_empty(enabled)) continue;

        analysis.report({Kind::assumption_violation, state, {exit.rule}}, enabled - leads);
        for (const Id rival : rank.subspan(findings.wants(Kind::nondeterminism) ? i + 1 : rank.size())) {
          analysis.report({Kind::nondeterminism, state, {exit.rule, model.transitions[rival].rule}},
                          enabled & activation.enabled[rival]);
        }
        if (!findings.wants(Kind::race)) continue;
        for (const Id next : model.states[exit.target].exits) {
          analysis.report({Kind::race, state, {exit.rule, model.transitions[next].rule}},
                          leads & algebra.given(activation.enabled[next], model.rules[exit.rule].action));
        }
      }
    }
  }
  findings.add_absences(uses, Scope::dead_rules);
}

}  // namespace infuse::adapt
