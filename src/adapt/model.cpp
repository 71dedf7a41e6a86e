#include "adapt/model.hpp"

#include <algorithm>
#include <numeric>

namespace infuse::adapt {

void make_set(Ids& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

bool has(const Ids& set, Id id) { return std::ranges::binary_search(set, id); }

void Assignment::set(Id variable, bool value) {
  const auto place = std::ranges::lower_bound(true_variables_, variable);
  const bool was = place != true_variables_.end() && *place == variable;
  if (value && !was) true_variables_.insert(place, variable);
  if (was && !value) true_variables_.erase(place);
}

void Assignment::apply(const Literals& literals) {
  for (const auto [variable, value] : literals) set(variable, value);
}

Literals Assignment::values_of(const Ids& variables) const {
  Literals values;
  values.reserve(variables.size());
  for (const Id variable : variables) values.push_back({variable, (*this)[variable]});
  return values;
}

bool Formula::holds(const Assignment& assignment) const {
  if (op == Operator::variable) return assignment[variable];
  if (op == Operator::negation) return !operands.front().holds(assignment);
  const auto is_true = [&](const Formula& operand) { return operand.holds(assignment); };
  return op == Operator::all ? std::ranges::all_of(operands, is_true) : std::ranges::any_of(operands, is_true);
}

void Formula::mentions(Ids& variables) const {
  if (op == Operator::variable) variables.push_back(variable);
  for (const Formula& operand : operands) operand.mentions(variables);
}

std::vector<std::span<const Id>> Model::ranks(Id state) const {
  std::vector<std::span<const Id>> ranks;
  for (std::span<const Id> rest = states[state].exits; !rest.empty(); rest = rest.subspan(ranks.back().size())) {
    const auto weaker = [&](Id exit) { return rule_of(exit).priority != rule_of(rest.front()).priority; };
    ranks.emplace_back(rest.begin(), std::ranges::find_if(rest, weaker));
  }
  return ranks;
}

Ids Model::read_in(Id state) const {
  Ids read;
  for (const Id exit : states[state].exits) rule_of(exit).condition.mentions(read);
  make_set(read);
  return read;
}

Ids Model::all_variables() const {
  Ids all(variables.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<bool> Model::written() const {
  std::vector<bool> written(variables.size());
  for (Id rule = 0; rule < rules.size(); ++rule) {
    for (const Literal& literal : rules[rule].action) written[literal.variable] = true;
  }
  return written;
}

}  // namespace infuse::adapt
