#include "adapt/symbolic/variable_order.hpp"

#include <algorithm>
#include <list>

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

/// An order of the variables that stand for their groups, and of those that have none.
class Interleaving {
 public:
  explicit Interleaving(const VariableOrder& layout) : layout_(layout), places_(layout.group_of.size()) {}

  /// Puts each new variable right after the one mentioned before it, or else just ahead of the first that has a place.
  void add(Ids mentions) {
    for (Id& variable : mentions) {
      if (const auto group = layout_.group_of[variable]) variable = layout_.groups[*group].variables.front();
    }
    const auto placed = std::ranges::find_if(mentions, [this](Id variable) { return places_[variable].has_value(); });
    auto next = placed == mentions.end() ? order_.end() : *places_[*placed];
    for (const Id variable : mentions) {
      if (!places_[variable]) places_[variable] = order_.insert(next, variable);
      next = std::next(*places_[variable]);
    }
  }

  [[nodiscard]] const std::list<Id>& order() const { return order_; }

 private:
  const VariableOrder& layout_;
  std::list<Id> order_;
  std::vector<std::optional<std::list<Id>::iterator>> places_;
};

void add_formulas(const Model& model, Interleaving& interleaving) {
  std::vector<bool> seen(model.rules.size());
  for (Id state = 0; state < model.states.size(); ++state) {
    for (const Id exit : model.states[state].exits) {
      if (seen[model.transitions[exit].rule]) continue;
      seen[model.transitions[exit].rule] = true;
      Ids mentions;
      model.rule_of(exit).condition.mentions(mentions);
      for (const Literal& literal : model.rule_of(exit).action) mentions.push_back(literal.variable);
      interleaving.add(std::move(mentions));
    }
    Ids mentions;
    if (const auto& invariant = model.states[state].invariant) invariant->mentions(mentions);
    interleaving.add(std::move(mentions));
  }
  for (const Id variable : model.all_variables()) interleaving.add({variable});
}

}  // namespace

VariableOrder::VariableOrder(const Model& model, int first_level)
    : groups(find_groups(model)),
      group_of(model.variables.size()),
      written(model.written()),
      level_of(model.variables.size()),
      variable_at(static_cast<std::size_t>(first_level)) {
  for (Id group = 0; group < groups.size(); ++group) {
    for (const Id variable : groups[group].variables) group_of[variable] = group;
  }
  Interleaving interleaving{*this};
  add_formulas(model, interleaving);
  for (const Id next : interleaving.order()) {
    for (const Id variable : group_of[next] ? groups[*group_of[next]].variables : Ids{next}) {
      level_of[variable] = static_cast<int>(variable_at.size());
      variable_at.insert(variable_at.end(), written[variable] ? 2 : 1, variable);
    }
  }
}

}  // namespace infuse::adapt
