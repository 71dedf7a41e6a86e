// When each rule is enabled, as sets of assignments (thesis, 6.1.1 and Algorithm 3).
//
// The definitions of the faults are written once, over an *algebra* of such sets: rows of bits for `enumerative`,
// decision diagrams for the other methods. A state's sets all lie within `valid_in(state)`.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <vector>

#include "adapt/model.hpp"
#include "adapt/time_budget.hpp"

namespace infuse::adapt {

template <typename A>
concept Algebra = requires(A& algebra, const typename A::Set& set, Id id, const Ids& ids, const Literals& literals) {
  { (set & set) | (set - set) } -> std::same_as<typename A::Set>;
  { A::is_empty(set) } -> std::same_as<bool>;
  algebra.constant(true);
  algebra.variable(id);
  algebra.valid_in(id);                // the assumptions, as far as they bear on a state
  algebra.variables_in(id);            // those that the state's sets can depend on
  algebra.entangled_with(id, id);      // see hazards.hpp
  algebra.given(set, literals);        // the assignments that are in the set once the literals are applied
  algebra.exists(set, ids);            // those that are in it for some values of these variables
  algebra.nearest(set, Assignment{});  // a member that keeps what it can of an assignment
  { algebra.example(set) } -> std::same_as<Assignment>;
  { algebra.count(set) } -> std::convertible_to<std::string>;
};

template <typename A>
typename A::Set where(const A& algebra, const Formula& formula);

/// Joins by halves: adding one operand at a time can rebuild the whole diagram each time.
template <typename A>
typename A::Set where(const A& algebra, Operator op, std::span<const Formula> operands) {
  if (operands.empty()) return algebra.constant(op == Operator::all);
  if (operands.size() == 1) return where(algebra, operands.front());
  const auto left = where(algebra, op, operands.first(operands.size() / 2));
  const auto right = where(algebra, op, operands.subspan(operands.size() / 2));
  return op == Operator::all ? left & right : left | right;
}

/// Compares a code with its bound, from the least significant variable up.
template <typename A>
typename A::Set where_at_least(const A& algebra, const Formula& test) {
  if (test.width == 1) return algebra.variable(test.variable);
  auto set = algebra.constant(true);
  for (Id place = 0; place < test.width; ++place) {
    const auto& digit = algebra.variable(test.variable + test.width - 1 - place);
    set = (test.least >> place & 1) != 0 ? digit & set : digit | set;
  }
  return set;
}

/// The assignments in which a formula holds.
template <typename A>
typename A::Set where(const A& algebra, const Formula& formula) {
  if (formula.op == Operator::variable) return where_at_least(algebra, formula);
  if (formula.op == Operator::negation) return algebra.constant(true) - where(algebra, formula.operands.front());
  return where(algebra, formula.op, formula.operands);
}

template <typename Set>
struct Activation {
  std::vector<Set> enabled;  ///< By transition.
  std::vector<Set> leads;    ///< By transition: it is enabled, and its action breaks no assumption.
  std::vector<Set> stable;   ///< By state.
};

template <Algebra A>
Activation<typename A::Set> activation_of(const Model& model, const A& algebra) {
  using Set = typename A::Set;
  Activation<Set> activation;
  activation.enabled.resize(model.transitions.size());
  activation.leads.resize(model.transitions.size());
  for (Id state = 0; state < model.states.size(); ++state) {
    const Set& valid = algebra.valid_in(state);
    Set unclaimed = valid;
    for (const std::span<const Id> rank : model.ranks(state)) {
      const Set not_outranked = unclaimed;
      for (const Id exit : rank) {
        TimeBudget::check();
        const Rule& rule = model.rule_of(exit);
        const Set condition = where(algebra, rule.condition);
        activation.enabled[exit] = not_outranked & condition;
        activation.leads[exit] = activation.enabled[exit] & algebra.given(valid, rule.action);
        unclaimed = unclaimed - condition;
      }
    }
    activation.stable.push_back(std::move(unclaimed));
  }
  return activation;
}

}  // namespace infuse::adapt
