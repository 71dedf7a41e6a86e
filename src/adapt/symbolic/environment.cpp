#include "adapt/symbolic/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace infuse::adapt {
namespace {

/// The variables of a group that are false in every member of a set. One pass finds the others: an edge that does not
/// end in false lets every variable that it skips be true, and a high edge its own as well.
Ids always_false(const VariableOrder& layout, const Group& group, const bdd& set) {
  const int top = layout.level_of[group.variables.front()];
  const int bottom = layout.level_of[group.variables.back()] + 1;
  std::vector<int> free_until(static_cast<std::size_t>(bottom - top) +
                              1);  // It is indexed by the level where the run starts.
  const Diagram diagram{set};
  const auto follow = [&](int from, std::uint32_t child) {
    int& until = free_until[static_cast<std::size_t>(from - top)];
    if (child != 0) until = std::max(until, diagram.nodes[child].level);
  };
  follow(top, diagram.root);
  for (const Node& node : std::span{diagram.nodes}.subspan(Diagram::first_test)) {
    follow(node.level + 1, node.low);
    follow(node.level, node.high);
  }
  for (std::size_t i = 1; i < free_until.size(); ++i) free_until[i] = std::max(free_until[i], free_until[i - 1]);
  Ids variables = group.variables;
  std::erase_if(variables, [&](Id variable) {
    const int level = layout.level_of[variable];
    return level < free_until[static_cast<std::size_t>(level - top)];
  });
  return variables;
}

Move move_for(const Model& model, const Encoding& encoding, Literal cause) {
  const auto group = encoding.layout().group_of[cause.variable];
  if (cause.value || !group) return {cause, {cause}};
  Move move{cause};
  const bdd without = encoding.valid_for(*group) - encoding.variable(cause.variable);
  for (const Id variable : always_false(encoding.layout(), encoding.layout().groups[*group], without)) {
    if (model.variables[variable].sensor) move.effect.push_back({variable, false});
  }
  return move;
}

/// Finds the frozen variables of one group. One that is frozen can freeze others, so it is pinned and the search
/// repeated, unless an action may move it.
class Freezer {
 public:
  Freezer(const Model& model, const Encoding& encoding, Id group)
      : model_(model), encoding_(encoding), possible_(encoding.valid_for(group)) {
    for (const Id variable : encoding.layout().groups[group].variables) {
      if (model.variables[variable].sensor) sensed_.push_back(variable);
    }
  }

  Ids run() && {
    Ids frozen;
    for (bool pinned = true; pinned;) {
      pinned = false;
      for (const Id variable : sensed_) {
        if (has(frozen, variable) || can_change(variable)) continue;
        frozen.insert(std::ranges::upper_bound(frozen, variable), variable);
        if (encoding_.layout().written[variable]) continue;
        possible_ &= encoding_.cube(model_.initial_assignment.values_of({variable}));
        pinned = true;
      }
    }
    return frozen;
  }

 private:
  [[nodiscard]] bool can_change(Id variable) const {
    const Literal change{variable, !model_.initial_assignment[variable]};
    const bdd unchanged = possible_ - encoding_.cube({change});
    const auto is_allowed = [&](const Move& move) {
      return std::ranges::count(move.effect, variable, &Literal::variable) != 0 &&
             !is_empty((unchanged - encoding_.cube({move.cause})) & encoding_.given(possible_, move.effect));
    };
    if (is_allowed(move_for(model_, encoding_, change))) return true;
    return !change.value && std::ranges::any_of(sensed_, [&](Id other) {
      return is_allowed(move_for(model_, encoding_, {other, false}));
    });
  }

  const Model& model_;
  const Encoding& encoding_;
  bdd possible_;
  Ids sensed_;
};

}  // namespace

std::vector<Move> moves_of(const Model& model, const Encoding& encoding) {
  std::vector<Move> moves;
  for (const Id variable : model.all_variables()) {
    if (!model.variables[variable].sensor) continue;
    for (const bool value : {true, false}) moves.push_back(move_for(model, encoding, {variable, value}));
  }
  return moves;
}

std::vector<Diagnostic> frozen_variables(const Model& model, const Encoding& encoding) {
  Ids frozen;
  for (Id group = 0; group < encoding.layout().groups.size(); ++group) {
    std::ranges::copy(Freezer{model, encoding, group}.run(), std::back_inserter(frozen));
  }
  make_set(frozen);
  std::vector<Diagnostic> warnings;
  for (const Id id : frozen) {
    const Variable& variable = model.variables[id];
    warnings.push_back({model.file, variable.line, variable.column,
                        fmt::format("warning: the assumptions never let the environment {} '{}'; variables change one "
                                    "at a time, so write \"at most one\" for alternatives, or use method 'running'",
                                    model.initial_assignment[id] ? "clear" : "set", variable.name)});
  }
  return warnings;
}

}  // namespace infuse::adapt
