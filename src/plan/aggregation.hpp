// Whether an aggregate can be kept up as its context changes, or must be worked out afresh for each binding.
//
// It can be kept if the variables around it only choose a group, by equal keys, and perhaps leave themselves out.
#pragma once

#include <optional>
#include <vector>

#include "aggregate/accumulator.hpp"
#include "language/program.hpp"

namespace infuse::plan {

struct Grouping {
  std::vector<language::Expr> own_key;  ///< Its element is variable 0.
  std::vector<language::Expr> known_key;
  std::vector<language::Expr>
      mark_words;                       ///< Conditions on the outer variables alone. If one fails, the group is empty.
  std::vector<std::uint32_t> left_out;  ///< Outer variables.

  /// It leaves out the record being pushed, which is all that enters in its step. So that costs nothing: an element
  /// simply joins its group after the step has been judged.
  bool lags = false;

  aggregate::Method method = aggregate::Method::count;
};

struct Aggregation {
  language::Expr written;
  language::Expr term;
  std::optional<Grouping> grouping;
  language::Expr obstacle;  ///< If there is no grouping, this is the condition or the term that prevents one.

  [[nodiscard]] aggregate::Question question() const { return {written.kind(), written.real}; }
};

/// `conditions` are those of its `where` that are no filter.
void choose_grouping(Aggregation& aggregation, std::span<const language::Expr> conditions, bool can_lag,
                     const language::Constraint& constraint, const language::Program& program);

/// Whether the key's terms, over variable 0, tell apart all that `keep last N per` does.
bool covers_per(std::span<const language::Expr> key, const language::Window& window);

}  // namespace infuse::plan
