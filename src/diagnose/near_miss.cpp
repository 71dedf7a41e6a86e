#include "diagnose/near_miss.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace infuse::diagnose {

using base::Element;
using language::Expr;
using language::only;
using language::Op;

NearMiss::NearMiss(const language::Constraint& constraint, const language::Program& program, const Present& present)
    : constraint_(constraint), program_(program), present_(present) {
  const std::optional<std::vector<plan::Clause>> clauses = plan::clauses_of(constraint.formula, plan::max_clauses);
  if (!clauses) tests_left_ = -1;
  for (const auto& [links, conditions] : clauses.value_or(std::vector<plan::Clause>{})) {
    Clause& clause = clauses_.emplace_back(Clause{language::listed(links)});
    for (const Expr& condition : conditions) clause.conditions.push_back(build(condition, constraint));
  }
}

NearMiss::Node NearMiss::build(const Expr& formula, const language::Constraint& constraint) {
  Node node{formula.op, formula.negated, formula.premise, formula.variable};
  if (formula.is_connective() || formula.is_quantifier()) {
    for (const Expr& operand : formula.operands) node.parts.push_back(build(operand, constraint));
    if (formula.is_quantifier()) node.spelt = spelling(formula.operands.front(), program_, constraint);
  } else {
    node.test.emplace(untimed(formula), constraint, program_,
                      [this](Expr expr) { return plan::with_scans(std::move(expr), aggregates_); });
  }
  return node;
}

Value NearMiss::value(std::uint32_t aggregate, expr::Scope& scope, std::string* room) {
  const auto& [variable, where, scan] = aggregates_[aggregate];
  std::vector<const Element*> passing;
  tests_left_ -= std::ssize(elements_of(variable));
  for (const auto& [arrival, element] : elements_of(variable)) {
    scope.bound[scan.variable()] = element;
    if (where(scope)) passing.push_back(element);
  }
  return scan.over(passing, scope, room);
}

/// A quantifier's variable is left at its witness.
bool NearMiss::holds(const Node& node) {
  --tests_left_;
  if (node.test) return node.test->truth(scope_) == true;
  const auto part_holds = [this](const Node& part) { return holds(part); };
  if (node.op == Op::all) return std::ranges::all_of(node.parts, part_holds) != node.negated;
  if (node.op == Op::any) return std::ranges::any_of(node.parts, part_holds) != node.negated;
  const auto is_witness = [&](const auto& member) {
    scope_.bound[node.variable] = member.second;
    return holds(node.parts.front());
  };
  return std::any_of(elements_of(node.variable).rbegin(), elements_of(node.variable).rend(), is_witness) !=
         node.negated;
}

/// Of a condition that does not hold.
void NearMiss::explain(const Node& node, Attempt& attempt) {
  if (node.test) return attempt.findings.push_back(node.test->why_not(scope_));
  if (node.op == Op::exists) {
    const language::Variable& variable = constraint_.variables[node.variable];
    attempt.findings.push_back(fmt::format("there is {} {} in {} where {}", node.negated ? "a" : "no", variable.name,
                                           program_.context_infos[variable.context].name, node.spelt));
    if (node.negated && !holds(node)) attempt.witnesses.emplace_back(node.variable, scope_.bound[node.variable]);
  } else if (node.negated) {
    attempt.findings.emplace_back("another part of the constraint fails, and takes the blame");
  } else {
    for (const Node& part : node.parts) {
      if (holds(part)) continue;
      explain(part, attempt);
      if (node.op == Op::all) break;
    }
  }
}

void NearMiss::try_bindings(const Element* subject, const Element* newcomer, std::optional<Attempt>& best) {
  const auto can_be = [this](std::uint32_t variable, const Element* element) {
    return elements_of(variable).contains(element->arrival);
  };
  for (const Clause& clause : clauses_) {
    for (const std::uint32_t own : clause.links) {
      if (!can_be(own, subject)) continue;
      if (scope_.bound[own] = subject; !newcomer) extend(clause, only(own), best);
      for (const std::uint32_t other : clause.links) {
        if (!newcomer || other == own || !can_be(other, newcomer)) continue;
        scope_.bound[other] = newcomer;
        extend(clause, only(own) | only(other), best);
      }
    }
  }
}

void NearMiss::extend(const Clause& clause, language::Variables bound, std::optional<Attempt>& best) {
  const auto next =
      std::ranges::find_if(clause.links, [bound](std::uint32_t link) { return (bound & only(link)) == 0; });
  if (next == clause.links.end()) return judge(clause, best);
  // The newest first, as the likeliest to be meant.
  for (auto member = elements_of(*next).rbegin(); member != elements_of(*next).rend() && --tests_left_ >= 0; ++member) {
    scope_.bound[*next] = member->second;
    extend(clause, bound | only(*next), best);
  }
}

/// A binding is closer the more of the conditions it meets, in the order written. Any is closer than a record paired
/// with itself.
void NearMiss::judge(const Clause& clause, std::optional<Attempt>& best) {
  const auto unmet =
      std::ranges::find_if(clause.conditions, [this](const Node& condition) { return !holds(condition); });
  if (unmet == clause.conditions.end()) return;
  Attempt attempt{static_cast<std::size_t>(unmet - clause.conditions.begin())};
  for (const std::uint32_t link : clause.links)
    attempt.has_one_twice |= std::ranges::count(clause.links, scope_.bound[link],
                                                [this](std::uint32_t other) { return scope_.bound[other]; }) > 1;
  const auto closeness = [](const Attempt& one) { return std::pair{!one.has_one_twice, one.conditions_met}; };
  if (best && closeness(attempt) <= closeness(*best)) return;
  for (const std::uint32_t link : clause.links) attempt.bindings.emplace_back(link, scope_.bound[link]);
  explain(*unmet, attempt);
  attempt.premise_failed = unmet->premise;
  best = std::move(attempt);
}

std::optional<std::string> NearMiss::fault_in_where(std::uint32_t context, const Element* element) {
  const Node where = build(program_.contexts[context].where, {.variables = {{"this", context}}});
  scope_.bound[0] = element;
  if (holds(where)) return std::nullopt;
  Attempt attempt;
  explain(where, attempt);
  return fmt::format("{}", fmt::join(attempt.findings, "; "));
}

}  // namespace infuse::diagnose
