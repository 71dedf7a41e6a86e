// The order of the variables in the diagrams, on which their size depends.
//
// The rules are read state by state, and a new variable is placed beside those that it is mentioned with.
// Variables that assumptions link form a *group*, which is placed in one piece: groups are independent of each other,
// and the diagram of all the assumptions is then only the sum of theirs.
#pragma once

#include <optional>
#include <vector>

#include "adapt/model.hpp"

namespace infuse::adapt {

struct Group {
  Ids variables;    ///< In the order of their levels.
  Ids assumptions;  ///< Those that mention them.
};

struct VariableOrder {
  /// Leaves the levels above `first_level` free.
  VariableOrder(const Model& model, int first_level);

  std::vector<Group> groups;
  std::vector<std::optional<Id>> group_of;  ///< By variable.
  std::vector<bool> written;                ///< By variable. If so, the next level is kept for its earlier value.
  std::vector<int> level_of;                ///< By variable.
  Ids variable_at;                          ///< By level.
};

}  // namespace infuse::adapt
