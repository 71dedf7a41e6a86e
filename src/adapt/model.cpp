#include "adapt/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "syntax/text.hpp"

namespace infuse::adapt {

void make_set(Ids& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

bool has(const Ids& set, Id id) { return std::ranges::binary_search(set, id); }

Cell Assignment::code(Id first, Id width) const {
  Cell code = 0;
  for (Id variable = first; variable < first + width; ++variable) code = 2 * code + ((*this)[variable] ? 1 : 0);
  return code;
}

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

Formula Formula::in(Id state) const {
  if (op == Operator::in_state) return {variable == state ? Operator::all : Operator::any};
  Formula result{op, variable, {}, width, least};
  result.operands.reserve(operands.size());
  for (const Formula& operand : operands) result.operands.push_back(operand.in(state));
  return result;
}

bool Formula::holds(const Assignment& assignment) const {
  return holds_by([&](const Formula& test) { return assignment.code(test.variable, test.width) >= test.least; });
}

void Formula::mentions(Ids& variables) const {
  for (Id bit = 0; op == Operator::variable && bit < width; ++bit) variables.push_back(variable + bit);
  for (const Formula& operand : operands) operand.mentions(variables);
}

Literals Quantity::literals_for(Cell cell) const {
  Literals literals;
  literals.reserve(width);
  for (Id bit = 0; bit < width; ++bit) literals.push_back({first + bit, (cell >> (width - 1 - bit) & 1) != 0});
  return literals;
}

VariableValue Quantity::with(Scalar value) const {
  VariableValue named{name, false};
  named.value = std::move(value);
  return named;
}

void refuse_unknown(std::string_view what, std::string_view name, const std::vector<std::string_view>& known) {
  throw std::invalid_argument(
      fmt::format("unknown {} '{}'{}", what, syntax::printable(name), syntax::did_you_mean(name, known)));
}

Ids Model::transitions_of(Id rule) const {
  const auto own = std::ranges::equal_range(transitions, rule, {}, &Transition::rule);
  Ids ids(own.size());
  std::iota(ids.begin(), ids.end(), static_cast<Id>(own.begin() - transitions.begin()));
  return ids;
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
  for (const Rule& rule : rules) {
    for (const Literal& literal : rule.action) written[literal.variable] = true;
  }
  return written;
}

std::optional<std::chrono::milliseconds> Model::longest_period(const Ids& awaited) const {
  std::chrono::milliseconds longest{};
  for (const Id sensor : awaited) {
    if (!sensors[sensor].period) return std::nullopt;
    longest = std::max(longest, *sensors[sensor].period);
  }
  return longest;
}

}  // namespace infuse::adapt
