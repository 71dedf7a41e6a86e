// The faults of single rules and of pairs, and the states that no rule leads to.
#include <map>

#include "adapt/running/check_context.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {
namespace {

void check_conflicts(const Inquest& inquest) {
  const Model& model = inquest.model;
  const std::vector<bdd>& enabled = inquest.dynamics.activation.enabled;
  std::map<Ids, Charge> charges;  // by pair of rules
  for (Id state = 0; state < model.states.size(); ++state) {
    for (const std::span<const Id> rank : model.ranks(state)) {
      for (std::size_t i = 0; i < rank.size(); ++i) {
        const bdd possible = enabled[rank[i]] & inquest.scope.possible(state);
        for (const Id rival : rank.subspan(i + 1)) {
          Pulse::beat();
          const bdd both = possible & enabled[rival];
          if (is_empty(both)) continue;
          const Ids pair{model.transitions[rank[i]].rule, model.transitions[rival].rule};
          inquest.consider(charges.try_emplace(pair, Kind::nondeterminism, pair).first->second, {state, both});
        }
      }
    }
  }
  for (auto& [pair, charge] : charges) inquest.file(std::move(charge));
}

/// As under `reachable`, there is one finding for each state.
void check_actions(const Inquest& inquest) {
  const Activation<bdd>& activation = inquest.dynamics.activation;
  for (Id id = 0; id < inquest.model.transitions.size(); ++id) {
    const Transition& transition = inquest.model.transitions[id];
    Charge charge{Kind::assumption_violation, {transition.rule}};
    inquest.consider(charge, {transition.source, activation.enabled[id] - activation.leads[id]});
    inquest.file(std::move(charge));
  }
}

void explain_death(const Inquest& inquest, const Rule& rule, const Ids& sources, Finding& finding) {
  const Model& model = inquest.model;
  const bdd condition = where(inquest.dynamics.encoding, rule.condition) & inquest.dynamics.valid;
  Ids winners;
  for (const Id source : sources) {
    for (const Id exit : model.states[source].exits) {
      if (model.rule_of(exit).priority >= rule.priority) break;
      const Place both{source, condition & inquest.dynamics.activation.enabled[exit]};
      if (inquest.scope.route_to(both)) winners.push_back(model.transitions[exit].rule);
    }
  }
  make_set(winners);
  finding.outranked_by = model.rules.names(winners);
  using enum Finding::Cause;
  finding.cause = is_empty(condition) ? impossible : winners.empty() ? unreached : outranked;
}

void check_life(const Inquest& inquest, Id rule) {
  const Model& model = inquest.model;
  Ids sources;
  for (const Id transition : model.transitions_of(rule)) {
    const Id source = sources.emplace_back(model.transitions[transition].source);
    if (inquest.scope.route_to({source, inquest.dynamics.activation.enabled[transition]})) return;
  }
  make_set(sources);
  const auto named = std::ranges::find_if_not(
      sources, [&](Id source) { return inquest.findings.ignores(Kind::dead_rule, source, {rule}); });
  if (named == sources.end()) return;
  const Fault fault{Kind::dead_rule, *named, {rule}};
  Finding finding = inquest.findings.describe(fault);
  finding.states = model.states.names(sources);
  explain_death(inquest, model.rules[rule], sources, finding);
  inquest.findings.keep(fault, std::move(finding));
}

void check_entry(const Inquest& inquest, Id state) {
  if (inquest.scope.route_to({state, inquest.dynamics.valid})) return;
  const Fault fault{Kind::unreachable_state, state};
  Finding finding = inquest.findings.describe(fault);
  finding.states = {finding.state};
  inquest.findings.keep(fault, std::move(finding));
}

}  // namespace

void check_running_rules(const Inquest& inquest) {
  const Findings& findings = inquest.findings;
  if (findings.wants(Kind::nondeterminism)) check_conflicts(inquest);
  check_actions(inquest);
  for (Id rule = 0; findings.wants(Kind::dead_rule) && rule < inquest.model.rules.size(); ++rule) {
    check_life(inquest, rule);
  }
  for (Id state = 0; findings.wants(Kind::unreachable_state) && state < inquest.model.states.size(); ++state) {
    check_entry(inquest, state);
  }
}

}  // namespace infuse::adapt
