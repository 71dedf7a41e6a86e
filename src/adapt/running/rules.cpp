// The faults of single rules and of pairs, and the states that no rule leads to.
#include <map>

#include "adapt/running/check_context.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {
namespace {

void check_conflicts(const CheckContext& context) {
  const Model& model = context.model;
  const std::vector<bdd>& enabled = context.dynamics.activation.enabled;
  std::map<Ids, PendingFinding> pending_findings;  // It is indexed by pair of rules.
  for (Id state = 0; state < model.states.size(); ++state) {
    for (const std::span<const Id> rank : model.ranks(state)) {
      for (std::size_t i = 0; i < rank.size(); ++i) {
        const bdd possible = enabled[rank[i]] & context.scope.possible(state);
        for (const Id rival : rank.subspan(i + 1)) {
          TimeBudget::check();
          const bdd both = possible & enabled[rival];
          if (is_empty(both)) continue;
          const Ids pair{model.transitions[rank[i]].rule, model.transitions[rival].rule};
          context.consider(pending_findings.try_emplace(pair, Kind::nondeterminism, pair).first->second, {state, both});
        }
      }
    }
  }
  for (auto& [pair, pending_finding] : pending_findings) context.file(std::move(pending_finding));
}

/// As under `reachable`, there is one finding for each state.
void check_actions(const CheckContext& context) {
  const Activation<bdd>& activation = context.dynamics.activation;
  for (Id id = 0; id < context.model.transitions.size(); ++id) {
    const Transition& transition = context.model.transitions[id];
    PendingFinding pending_finding{Kind::assumption_violation, {transition.rule}};
    context.consider(pending_finding, {transition.source, activation.enabled[id] - activation.leads[id]});
    context.file(std::move(pending_finding));
  }
}

void explain_death(const CheckContext& context, const Rule& rule, const Ids& sources, Finding& finding) {
  const Model& model = context.model;
  const bdd condition = where(context.dynamics.encoding, rule.condition) & context.dynamics.valid;
  Ids winners;
  for (const Id source : sources) {
    for (const Id exit : model.states[source].exits) {
      if (model.rule_of(exit).priority >= rule.priority) break;
      const Place both{source, condition & context.dynamics.activation.enabled[exit]};
      if (context.scope.route_to(both)) winners.push_back(model.transitions[exit].rule);
    }
  }
  make_set(winners);
  finding.outranked_by = model.rules.names(winners);
  using enum Finding::Cause;
  finding.cause = is_empty(condition) ? impossible : winners.empty() ? unreached : outranked;
}

void check_life(const CheckContext& context, Id rule) {
  const Model& model = context.model;
  Ids sources;
  for (const Id transition : model.transitions_of(rule)) {
    const Id source = sources.emplace_back(model.transitions[transition].source);
    if (context.scope.route_to({source, context.dynamics.activation.enabled[transition]})) return;
  }
  make_set(sources);
  const auto named = std::ranges::find_if_not(
      sources, [&](Id source) { return context.findings.ignores(Kind::dead_rule, source, {rule}); });
  if (named == sources.end()) return;
  const Fault fault{Kind::dead_rule, *named, {rule}};
  Finding finding = context.findings.describe(fault);
  finding.states = model.states.names(sources);
  explain_death(context, model.rules[rule], sources, finding);
  context.findings.keep(fault, std::move(finding));
}

void check_entry(const CheckContext& context, Id state) {
  if (context.scope.route_to({state, context.dynamics.valid})) return;
  const Fault fault{Kind::unreachable_state, state};
  Finding finding = context.findings.describe(fault);
  finding.states = {finding.state};
  context.findings.keep(fault, std::move(finding));
}

}  // namespace

void check_running_rules(const CheckContext& context) {
  const Findings& findings = context.findings;
  if (findings.wants(Kind::nondeterminism)) check_conflicts(context);
  check_actions(context);
  for (Id rule = 0; findings.wants(Kind::dead_rule) && rule < context.model.rules.size(); ++rule) {
    check_life(context, rule);
  }
  for (Id state = 0; findings.wants(Kind::unreachable_state) && state < context.model.states.size(); ++state) {
    check_entry(context, state);
  }
}

}  // namespace infuse::adapt
