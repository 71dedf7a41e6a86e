// How the indexed join answers one clause: what it does when each variable's context changes.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "language/program.hpp"
#include "plan/guards.hpp"

namespace infuse::plan {

/// Binds one more variable to each element that the probes find, and goes on where `residual` holds.
struct StagePlan {
  std::uint32_t variable = 0;
  std::vector<ProbePlan> probes;
  language::Expr residual;

  [[nodiscard]] bool scans() const { return probes.front().selectivity == 0; }
};

/// A join, ordered from the variables that are already bound.
struct SearchPlan {
  language::Expr precondition;
  std::vector<StagePlan> stages;
};

/// An `exists` inside a clause. Its node in a condition has this one's number as its `index`.
struct BlockPlan {
  /// How the join learns that a change has altered the block's truth.
  enum class Upkeep : std::uint8_t {
    keyed,      ///< It depends on a key alone, so only that key's first entry and last exit matter.
    witnessed,  ///< It depends on one link variable, `owner`, and each of that one's elements keeps one witness.
    searched,   ///< Each change rechecks the bindings that the guards relate it to.
  };

  Upkeep upkeep = Upkeep::searched;
  std::vector<std::uint32_t> variables;
  SearchPlan witness;  ///< From the outer variables.
  std::uint32_t owner = 0;
  SearchPlan owners;  ///< From a new witness to the owners that lack one.
};

struct VariablePlan {
  std::uint32_t variable = 0;
  std::uint32_t context = 0;
  language::Expr filter;  ///< The conditions on it alone, over variable 0. What fails them is never indexed.

  /// For a link variable, from a new element to its violations. For a block's variable, from a changed element (or
  /// from the block's owner) to the bindings of the link variables that need rechecking.
  SearchPlan search;
  std::uint32_t block = 0;
};

struct JoinPlan {
  std::vector<VariablePlan> links;  ///< In the order of their quantifiers.
  std::vector<VariablePlan> block_variables;
  std::vector<BlockPlan> blocks;
  language::Expr violated;  ///< Given the link variables.

  /// There are two link variables over one context, and exchanging them changes nothing: one search finds both.
  bool symmetric = false;
};

/// Why a constraint is better left to INFuse.
struct NoJoin {
  std::string reason;
};

/// One plan for each of the constraint's clauses.
std::variant<std::vector<JoinPlan>, NoJoin> plan_joins(const language::Constraint& constraint,
                                                       const language::Program& program);

}  // namespace infuse::plan
