// The searches that answer a clause: what to look for, and in which order, when each variable's context changes.
#pragma once

#include "plan/guards.hpp"
#include "plan/queries.hpp"

namespace infuse::plan {

/// What the time of a hop can grow with, beyond what it finds.
enum class Growth : std::uint8_t { nothing, key, window };

/// Binds one more variable to each element that the guards find, and goes on where the conditions hold.
struct Hop {
  std::uint32_t variable = 0;
  std::vector<Guard> guards;
  std::vector<language::Expr> conditions;
  std::vector<language::Expr> keys;  ///< The conditions that the guards nearly ensure.
  language::Expr box;  ///< What an R-tree can answer of the conditions, where a guard finds a large bucket.
  bool band = false;   ///< They limit the variable on both sides.
  Growth growth = Growth::nothing;

  [[nodiscard]] bool is_guarded() const { return band || selectivity(guards) > 0; }
};

/// A nested-loop join.
struct Path {
  std::size_t query = 0;  ///< Whose variables these are.
  std::vector<std::uint32_t> given;
  std::vector<language::Expr> precondition;
  std::vector<Hop> hops;
};

struct BlockPaths {
  Path witness;  ///< It leads from the outer variables to a witness, or to an aggregate's elements.
  Path owners;   ///< In a witnessed block, it leads from a new witness to the owners that lack one.

  /// They lead to the bindings of the link variables that need rechecking: from each of the block's variables, or from
  /// its owner. A join with a trigger has none.
  std::vector<Path> delta_queries;
};

struct Paths {
  explicit Paths(const Join& join);

  std::vector<Path> links;         ///< They lead from a new element of each link variable to its violations.
  std::vector<BlockPaths> blocks;  ///< Beside the queries, so the first is empty.
};

}  // namespace infuse::plan
