#include "adapt/output/pddl_terms.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

namespace infuse::adapt::pddl {
namespace {

constexpr std::size_t longest_name = 64;  // a file's name holds three

Condition join(std::string_view word, std::vector<Condition> conditions, std::string_view neutral,
               std::string_view decisive) {
  if (std::ranges::count(conditions, decisive) != 0) return Condition{decisive};
  std::erase(conditions, neutral);
  if (conditions.empty()) return Condition{neutral};
  if (conditions.size() == 1) return conditions.front();
  const std::string opening = fmt::format("({} ", word);
  for (Condition& part : conditions) {  // simple parsers take no `and` within an `and`
    if (part.starts_with(opening)) part = part.substr(opening.size(), part.size() - opening.size() - 1);
  }
  return fmt::format("{}{})", opening, fmt::join(conditions, " "));
}

}  // namespace

std::vector<std::string> distinct_names(const std::vector<std::string_view>& names) {
  std::vector<std::string> distinct;
  std::unordered_set<std::string> taken;
  for (const std::string_view name : names) {
    std::string lower{name.substr(0, longest_name)};
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    if (name.size() > longest_name || !taken.insert(lower).second) lower += fmt::format("-{}", distinct.size() + 1);
    distinct.push_back(std::move(lower));
  }
  return distinct;
}

Condition all_of(std::vector<Condition> conditions) { return join("and", std::move(conditions), always, never); }
Condition any_of(std::vector<Condition> conditions) { return join("or", std::move(conditions), never, always); }

Variables::Variables(const Model& model)
    : model_(model), names_(distinct_names(model.variables.names())), assumptions_of_(model.variables.size()) {
  for (Id assumption = 0; assumption < model.assumptions.size(); ++assumption) {
    Ids mentioned;
    model.assumptions[assumption].formula.mentions(mentioned);
    for (const Id variable : mentioned) assumptions_of_[variable].push_back(assumption);
  }
}

std::string Variables::literal(Literal literal) const {
  const std::string atom = fmt::format("(is-{})", names_[literal.variable]);
  return literal.value ? atom : fmt::format("(not {})", atom);
}

Condition Variables::is(bool value, const Formula& formula, const Literals& applied) const {
  if (formula.op == Operator::negation) return is(!value, formula.operands.front(), applied);
  if (formula.op == Operator::variable) {
    const auto known = std::ranges::find(applied, formula.variable, &Literal::variable);
    if (known == applied.end()) return literal({formula.variable, value});
    return Condition{known->value == value ? always : never};
  }
  std::vector<Condition> operands;
  operands.reserve(formula.operands.size());
  for (const Formula& operand : formula.operands) operands.push_back(is(value, operand, applied));
  return (formula.op == Operator::all) == value ? all_of(std::move(operands)) : any_of(std::move(operands));
}

Condition Variables::stays_valid(bool value, const Literals& applied) const {
  Ids touched;
  for (const Literal& literal : applied) {
    std::ranges::copy(assumptions_of_[literal.variable], std::back_inserter(touched));
  }
  make_set(touched);
  std::vector<Condition> parts;
  for (const Id assumption : touched) parts.push_back(is(value, model_.assumptions[assumption].formula, applied));
  return value ? all_of(std::move(parts)) : any_of(std::move(parts));
}

}  // namespace infuse::adapt::pddl
