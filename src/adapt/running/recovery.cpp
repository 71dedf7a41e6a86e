// `recoverable`: from every configuration that can be reached, steps lead home.
//
// A fixed point spreads backwards from home. Where firings come in long chains it can outgrow the budget. But whatever
// cannot get home ends up at rest, stuck or on a loop, so it is then enough to look there.
#include <fmt/format.h>

#include "adapt/running/check_context.hpp"
#include "adapt/symbolic/worklist.hpp"

namespace infuse::adapt {
namespace {

constexpr int largest_share = 200;  // of the budget, for one set; joining a few such can take all the rest

class Recovery {
 public:
  Recovery(const CheckContext& context, Id home)
      : context_(context),
        model_(context.model),
        dynamics_(context.dynamics),
        home_(home),
        able_(model_.states.size()) {
    able_[home] = context.scope.possible(home);
  }

  /// Adds places from which there is no way home. Returns false if there may be more.
  bool accuse(PendingFinding& pending_finding) && {
    // These sets are simple, and the others then need only be followed as far as the next rest.
    spread(Over::stable, std::nullopt);
    if (!spread(Over::all, Effort{budget_of_nodes() / 2})) {
      if (finds_trap(pending_finding)) return false;
      if (always_comes_to_rest_and_recovers()) return true;
      spread(Over::all, std::nullopt);
    }
    for (Id state = 0; state < model_.states.size(); ++state)
      context_.consider(pending_finding, {state, unable(state)});
    return true;
  }

 private:
  enum class Over : bool { stable, all };

  /// Returns false if the effort did not suffice.
  bool spread(Over over, const std::optional<Effort>& effort) {
    Worklist pending{model_.states.size()};
    for (Id state = 0; state < model_.states.size(); ++state) pending.add(state);
    while (const std::optional<Id> state = pending.take()) {
      if (effort && effort->is_spent()) return false;
      bdd leaving;
      for (const Id exit : model_.states[*state].exits) {
        leaving |= dynamics_.before_firing(exit, able_[model_.transitions[exit].target]);
      }
      const bdd& stable = dynamics_.activation.stable[*state];
      if (!is_empty(unable(*state) & stable)) leaving = dynamics_.before_reports(*state, leaving);
      const bdd larger =
          able_[*state] | (leaving & context_.scope.possible(*state) & (over == Over::all ? bddtrue : stable));
      if (able_[*state] == larger) continue;
      able_[*state] = larger;
      if (effort && bdd_nodecount(larger) > budget_of_nodes() / largest_share) return false;
      for (const Id entry : model_.states[*state].entries) pending.add(model_.transitions[entry].source);
    }
    return true;
  }

  /// States that no chain of rules joins to home, dead ends, and loops with no other rule enabled.
  bool finds_trap(PendingFinding& pending_finding) const {
    const std::vector<bool> is_joined = joined_to_home();
    for (Id state = 0; state < model_.states.size(); ++state) {
      context_.consider(pending_finding, {state, is_joined[state] ? stuck(state) : dynamics_.valid});
    }
    if (!pending_finding.goal.places.empty()) return true;
    std::vector<bdd> forced = leads_abroad();
    for (Id id = 0; id < forced.size(); ++id) {
      const Id source = model_.transitions[id].source;
      if (context_.findings.ignores(Kind::unrecoverable, source, {})) forced[id] = bddfalse;
      for (const Id rival : model_.states[source].exits)
        forced[id] -= rival == id ? bddfalse : dynamics_.activation.leads[rival];
    }
    return find_loops(context_, std::move(forced), [&](const Ids&, Goal goal) {
      pending_finding.goal = std::move(goal);
      return true;
    });
  }

  [[nodiscard]] bool always_comes_to_rest_and_recovers() const {
    for (Id state = 0; state < model_.states.size(); ++state) {
      if (context_.scope.route_to({state, (unable(state) & dynamics_.activation.stable[state]) | stuck(state)}))
        return false;
    }
    return !find_loops(context_, leads_abroad(), [](const Ids&, const Goal&) { return true; });
  }

  [[nodiscard]] std::vector<bool> joined_to_home() const {
    std::vector<bool> is_joined(model_.states.size());
    Worklist pending{model_.states.size()};
    for (std::optional<Id> state = home_; state; state = pending.take()) {
      is_joined[*state] = true;
      for (const Id entry : model_.states[*state].entries) {
        const Id source = model_.transitions[entry].source;
        if (!is_joined[source] && !is_empty(dynamics_.activation.leads[entry] & context_.scope.possible(source)))
          pending.add(source);
      }
    }
    return is_joined;
  }

  [[nodiscard]] std::vector<bdd> leads_abroad() const {
    std::vector<bdd> leads = dynamics_.activation.leads;
    for (const Id exit : model_.states[home_].exits) leads[exit] = bddfalse;
    return leads;
  }

  /// Away from home, with rules enabled that all lead nowhere.
  [[nodiscard]] bdd stuck(Id state) const {
    bdd set = state == home_ ? bddfalse : dynamics_.valid - dynamics_.activation.stable[state];
    for (const Id exit : model_.states[state].exits) set -= dynamics_.activation.leads[exit];
    return set;
  }

  [[nodiscard]] bdd unable(Id state) const { return context_.scope.possible(state) - able_[state]; }

  const CheckContext& context_;
  const Model& model_;
  const Dynamics& dynamics_;
  Id home_;
  std::vector<bdd> able_;  // by state: configurations from which steps are known to lead home
};

}  // namespace

void check_recovery(const CheckContext& context, const Property& property, PendingFinding& pending_finding) {
  if (Recovery{context, std::get<Id>(property.claim)}.accuse(pending_finding)) return;
  context.warn(fmt::format("'{}' may fail in more states than are listed, and its trace may not be the shortest",
                           property.text));
}

}  // namespace infuse::adapt
