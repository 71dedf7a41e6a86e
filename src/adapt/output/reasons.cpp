#include "adapt/output/reasons.hpp"

#include <algorithm>
#include <stdexcept>

namespace infuse::adapt {

void Reasons::decide(const Formula& formula) {
  for (const Id variable : deciders(formula)) needed_.insert(variable);
}

void Reasons::decide(const Rule& rule) {
  decide(rule.condition);
  if (!rule.condition.holds(assignment_)) return;
  for (const Id exit : model_.states[state_].exits) {
    if (model_.rule_of(exit).priority < rule.priority) decide(model_.rule_of(exit).condition);
  }
}

void Reasons::decide_stable() {
  for (const Id exit : model_.states[state_].exits) decide(model_.rule_of(exit).condition);
}

const Assumption* Reasons::fire(Id rule) {
  const Ids& exits = model_.states[state_].exits;
  const auto exit = std::ranges::find(exits, rule, [this](Id id) { return model_.transitions[id].rule; });
  if (exit == exits.end()) throw std::invalid_argument("the finding is not one of this machine");
  const Literals& action = model_.rules[rule].action;
  decide(model_.rules[rule]);
  state_ = model_.transitions[*exit].target;
  if (action.empty()) return nullptr;

  assignment_.apply(action);
  for (const Literal& literal : action) written_.insert(literal.variable);
  const auto& assumptions = model_.assumptions;
  const auto broken = std::ranges::find_if_not(
      assumptions, [this](const Assumption& assumption) { return assumption.formula.holds(assignment_); });
  if (broken != assumptions.end()) {
    decide(broken->formula);
    return &*broken;
  }
  for (const Assumption& assumption : assumptions) {
    Ids mentioned;
    assumption.formula.mentions(mentioned);
    const auto is_mentioned = [&](Literal literal) { return std::ranges::count(mentioned, literal.variable) != 0; };
    if (std::ranges::any_of(action, is_mentioned)) decide(assumption.formula);
  }
  return nullptr;
}

void Reasons::close_loop() { needed_.insert(written_.begin(), written_.end()); }

/// The variables, beyond those already needed or written, that decide a formula.
Ids Reasons::deciders(const Formula& formula) const {
  if (formula.op == Operator::variable) {
    return needed_.contains(formula.variable) || written_.contains(formula.variable) ? Ids{} : Ids{formula.variable};
  }
  const bool value = formula.holds(assignment_);
  const bool one_suffices = formula.op == (value ? Operator::any : Operator::all);
  std::optional<Ids> fewest;
  Ids all;
  for (const Formula& operand : formula.operands) {
    if (!one_suffices) {
      std::ranges::copy(deciders(operand), std::back_inserter(all));
    } else if (operand.holds(assignment_) == value) {
      Ids candidate = deciders(operand);
      if (!fewest || candidate.size() < fewest->size()) fewest = std::move(candidate);
    }
  }
  make_set(all);
  return fewest.value_or(all);
}

}  // namespace infuse::adapt
