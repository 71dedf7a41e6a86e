#include "adapt/symbolic/encoding.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "adapt/methods/hazards.hpp"
#include "adapt/symbolic/counter.hpp"

namespace infuse::adapt {

Encoding::Encoding(const Model& model, std::size_t max_nodes, Assumptions assumptions, int first_level)
    : model_(model),
      layout_(model, first_level),
      buddy_(static_cast<int>(layout_.variable_at.size()), max_nodes),
      assumptions_(assumptions) {
  for (const Group& group : layout_.groups) {
    std::vector<Formula> formulas;
    formulas.reserve(group.assumptions.size());
    for (const Id assumption : group.assumptions) formulas.push_back(model.assumptions[assumption].formula);
    valid_for_group_.push_back(where(*this, Operator::all, formulas));
    plainest_ = nearest(valid_for_group_.back(), std::move(plainest_));
  }
  if (assumptions == Assumptions::all) {
    Ids groups(layout_.groups.size());
    std::iota(groups.begin(), groups.end(), 0);
    valid_everywhere_ = valid_for(std::move(groups));
  }
  counter_ = std::make_unique<Counter>(layout_, valid_for_group_);
}

Encoding::~Encoding() = default;

bdd Encoding::valid_in(Id state) const {
  return assumptions_ == Assumptions::all ? valid_everywhere_ : valid_for(groups_in(state));
}

const Ids& Encoding::variables_in(Id state) {
  const bool all = assumptions_ == Assumptions::all;
  const auto [entry, fresh] = variables_by_state_.try_emplace(all ? 0 : state);
  Ids& variables = entry->second;
  if (!fresh) return variables;
  if (all) return variables = model_.all_variables();
  variables = model_.read_in(state);
  for (const Id group : groups_in(state)) {
    std::ranges::copy(layout_.groups[group].variables, std::back_inserter(variables));
  }
  make_set(variables);
  return variables;
}

Ids Encoding::entangled_with(Id state, Id sensor) {
  if (assumptions_ == Assumptions::all) return {};
  const auto [ties, fresh] = ties_by_first_sensor_.try_emplace(sensor);
  for (Id group = 0; fresh && group < layout_.groups.size(); ++group) {
    const Readings readings{model_, layout_.groups[group].variables};
    for (const Id late : awaited(*this, readings, sensor, valid_for(group), valid_for(group))) {
      ties->second.push_back({group, late});
    }
  }
  Ids sensors;
  for (const auto [group, late] : ties->second) {
    if (!has(variables_in(state), layout_.groups[group].variables.front())) sensors.push_back(late);
  }
  return sensors;
}

bdd Encoding::given(const bdd& set, const Literals& literals) const {
  return literals.empty() || is_constant(set) ? set : bdd_restrict(set, cube(literals));
}

bdd Encoding::exists(const bdd& set, const Ids& variables) const {
  return variables.empty() || is_constant(set) ? set : bdd_exist(set, all_true(variables));
}

bdd Encoding::all_true(const Ids& variables) const {
  Literals positive;
  positive.reserve(variables.size());
  for (const Id variable : variables) positive.push_back({variable, true});
  return cube(std::move(positive));
}

Assignment Encoding::nearest(bdd set, Assignment assignment) const {
  while (!is_constant(set)) {
    const Id variable = layout_.variable_at[static_cast<std::size_t>(bdd_var(set))];
    const bool value = assignment[variable];
    const bdd agreeing = value ? bdd_high(set) : bdd_low(set);
    if (is_empty(agreeing)) {
      assignment.set(variable, !value);
    } else {
      set = agreeing;
    }
  }
  return assignment;
}

std::string Encoding::count(const bdd& set) { return counter_->count(set); }

bdd Encoding::cube(Literals literals) const {
  // From the bottom up, each literal adds one node.
  std::ranges::sort(literals, std::greater{}, [this](Literal literal) { return layout_.level_of[literal.variable]; });
  bdd cube = bddtrue;
  for (const auto [variable, value] : literals) {
    cube &= value ? bdd_ithvar(layout_.level_of[variable]) : bdd_nithvar(layout_.level_of[variable]);
  }
  return cube;
}

bdd Encoding::after(const bdd& set, const Literals& literals) const {
  if (literals.empty()) return set;
  Ids overwritten;
  overwritten.reserve(literals.size());
  for (const Literal& literal : literals) overwritten.push_back(literal.variable);
  return exists(set, overwritten) & cube(literals);
}

Ids Encoding::support(const bdd& set) const {
  const Diagram diagram{set};
  Ids variables;
  for (const Node& node : std::span{diagram.nodes}.subspan(Diagram::first_test)) {
    variables.push_back(layout_.variable_at[static_cast<std::size_t>(node.level)]);
  }
  make_set(variables);
  return variables;
}

Ids Encoding::groups_in(Id state) const {
  if (layout_.groups.empty()) return {};
  Ids touched = model_.read_in(state);
  for (const Id exit : model_.states[state].exits) {
    for (const Literal& literal : model_.rule_of(exit).action) touched.push_back(literal.variable);
  }
  Ids groups;
  for (const Id variable : touched) {
    if (const auto group = layout_.group_of[variable]) groups.push_back(*group);
  }
  make_set(groups);
  return groups;
}

bdd Encoding::valid_for(Ids groups) const {
  std::ranges::sort(groups, std::greater{},
                    [this](Id group) { return layout_.level_of[layout_.groups[group].variables.front()]; });
  bdd valid = bddtrue;
  for (const Id group : groups) valid &= valid_for_group_[group];
  return valid;
}

}  // namespace infuse::adapt
