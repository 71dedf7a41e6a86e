// Sets of assignments as binary decision diagrams (thesis, 6.2).
//
// Invariant: a set that mentions a variable of a group lies within that group's assumptions, and stands for its
// members that also meet the assumptions of the groups it does not mention. So a state's sets can leave out every
// group that its rules do not touch, and their size follows the state and not the machine.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "adapt/model.hpp"
#include "adapt/symbolic/buddy.hpp"
#include "adapt/symbolic/variable_order.hpp"

namespace infuse::adapt {

class Counter;

/// An Algebra; activation.hpp says what the operations mean. It holds BuDDy, so it must outlive its sets.
class Encoding {
 public:
  using Set = bdd;

  /// Which assumptions a state's sets include.
  enum class Assumptions : bool { touched, all };

  /// Keeps the levels above `first_level` for the caller.
  Encoding(const Model& model, std::size_t max_nodes, Assumptions assumptions, int first_level = 0);
  ~Encoding();

  [[nodiscard]] static bool is_empty(const bdd& set) { return adapt::is_empty(set); }
  [[nodiscard]] static bdd constant(bool value) { return value ? bddtrue : bddfalse; }
  [[nodiscard]] bdd variable(Id variable) const { return bdd_ithvar(layout_.level_of[variable]); }
  [[nodiscard]] bdd valid_in(Id state) const;
  [[nodiscard]] const Ids& variables_in(Id state);
  [[nodiscard]] Ids entangled_with(Id state, Id sensor);
  [[nodiscard]] bdd given(const bdd& set, const Literals& literals) const;
  [[nodiscard]] bdd exists(const bdd& set, const Ids& variables) const;
  [[nodiscard]] Assignment nearest(bdd set, Assignment assignment) const;
  [[nodiscard]] Assignment example(const bdd& set) const { return nearest(set, plainest_); }
  [[nodiscard]] std::string count(const bdd& set);

  /// The assignments that agree with the literals.
  [[nodiscard]] bdd cube(Literals literals) const;
  /// Those in which all these variables are true, which is also how BuDDy takes a set of variables.
  [[nodiscard]] bdd all_true(const Ids& variables) const;
  /// What the members of a set become when the literals are applied.
  [[nodiscard]] bdd after(const bdd& set, const Literals& literals) const;
  /// The variables that a set depends on, sorted.
  [[nodiscard]] Ids support(const bdd& set) const;

  [[nodiscard]] const VariableOrder& layout() const { return layout_; }
  [[nodiscard]] const bdd& valid_for(Id group) const { return valid_for_group_[group]; }

 private:
  struct Tie {
    Id group;
    Id sensor;
  };

  [[nodiscard]] Ids groups_in(Id state) const;
  [[nodiscard]] bdd valid_for(Ids groups) const;

  const Model& model_;
  VariableOrder layout_;
  Buddy buddy_;
  Assumptions assumptions_;
  std::vector<bdd> valid_for_group_;
  bdd valid_everywhere_;  // only with Assumptions::all
  Assignment plainest_;   // a valid assignment with few true variables
  std::unique_ptr<Counter> counter_;
  std::map<Id, Ids> variables_by_state_;
  std::map<Id, std::vector<Tie>> ties_by_first_sensor_;
};

}  // namespace infuse::adapt
