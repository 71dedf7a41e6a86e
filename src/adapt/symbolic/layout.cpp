#include "adapt/symbolic/layout.hpp"

#include <algorithm>

namespace infuse::adapt {
namespace {

/// Follows the assumptions depth first, so that a chain of them is laid out along its length.
std::vector<Group> find_groups(const Model& model) {
  std::vector<Ids> mentioned(model.assumptions.size());
  std::vector<Ids> assumptions_of(model.variables.size());
  for (Id assumption = 0; assumption < mentioned.size(); ++assumption) {
    model.assumptions[assumption].formula.mentions(mentioned[assumption]);
    for (const Id variable : mentioned[assumption]) assumptions_of[variable].push_back(assumption);
  }
  std::vector<Group> groups;
  std::vector<bool> followed(mentioned.size());
  std::vector<bool> placed(model.variables.size());
  for (Id first = 0; first < mentioned.size(); ++first) {
    if (followed[first] || mentioned[first].empty()) continue;  // a constant one is true, since the start is valid
    Group& group = groups.emplace_back();
    for (Ids pending{first}; !pending.empty();) {
      const Id assumption = pending.back();
      pending.pop_back();
      if (followed[assumption]) continue;
      followed[assumption] = true;
      group.assumptions.push_back(assumption);
      for (const Id variable : mentioned[assumption]) {
        if (placed[variable]) continue;
        placed[variable] = true;
        group.variables.push_back(variable);
        pending.insert(pending.end(), assumptions_of[variable].rbegin(), assumptions_of[variable].rend());
      }
    }
  }
  return groups;
}

Ids in_order_of_mention(const Model& model) {
  Ids variables;
  std::vector<bool> seen(model.rules.size());
  for (Id state = 0; state < model.states.size(); ++state) {
    for (const Id exit : model.states[state].exits) {
      if (seen[model.transitions[exit].rule]) continue;
      seen[model.transitions[exit].rule] = true;
      model.rule_of(exit).condition.mentions(variables);
      for (const Literal& literal : model.rule_of(exit).action) variables.push_back(literal.variable);
    }
    if (const auto& invariant = model.states[state].invariant) invariant->mentions(variables);
  }
  std::ranges::copy(model.all_variables(), std::back_inserter(variables));
  return variables;
}

}  // namespace

Layout::Layout(const Model& model, int first_level)
    : groups(find_groups(model)),
      group_of(model.variables.size()),
      written(model.written()),
      level_of(model.variables.size(), -1),
      variable_at(static_cast<std::size_t>(first_level)) {
  for (Id group = 0; group < groups.size(); ++group) {
    for (const Id variable : groups[group].variables) group_of[variable] = group;
  }
  for (const Id next : in_order_of_mention(model)) {
    if (level_of[next] >= 0) continue;
    for (const Id variable : group_of[next] ? groups[*group_of[next]].variables : Ids{next}) {
      level_of[variable] = static_cast<int>(variable_at.size());
      variable_at.insert(variable_at.end(), written[variable] ? 2 : 1, variable);
    }
  }
}

}  // namespace infuse::adapt
