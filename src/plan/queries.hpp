// A clause as nested queries: one for its link variables, and one for each `exists` block and aggregate.
#pragma once

#include <algorithm>
#include <vector>

#include "language/program.hpp"
#include "plan/aggregation.hpp"
#include "plan/clauses.hpp"

namespace infuse::plan {

/// The elements that a variable ranges over. The formulas here are over variable 0.
struct QuerySource {
  std::uint32_t variable = 0;
  std::uint32_t context = 0;
  std::vector<language::Expr> filter;  ///< The conditions on it alone. What fails them never reaches an operator.
  std::vector<language::Expr> split;   ///< The key that sends an element to its shard. With none, every shard has it.
};

/// How the join learns that a change has altered a block's truth.
enum class Upkeep : std::uint8_t {
  keyed,      ///< It depends on a key alone, so only that key's first entry and last exit matter.
  witnessed,  ///< It depends on one link variable, its owner, and each of that one's elements keeps one witness.
  searched,   ///< Each change rechecks the bindings that the guards relate it to.
};

struct Query {
  std::vector<QuerySource> sources;
  language::Variables variables = 0;

  /// A block or a summary in these has the number of its query as its `index`.
  std::vector<language::Expr> conditions;

  // A block or an aggregate is inside this query.
  std::size_t parent = 0;
  language::Variables outer = 0;
  Upkeep upkeep = Upkeep::searched;
  bool witness_raises = true;  ///< A witness can only raise violations. Otherwise it can only clear them.
  std::optional<Aggregation> aggregation;
};

struct Join {
  Join(Clause clause, const language::Constraint& constraint, const language::Program& program);

  /// This join only keeps a term's aggregates, for whoever asks after a step. No change starts a search.
  static Join of_term(const language::Expr& term, const language::Constraint& constraint,
                      const language::Program& program);

  /// As the query sees it: its own, or that of one around it.
  [[nodiscard]] const QuerySource& source(std::size_t query, std::uint32_t variable) const;

  [[nodiscard]] bool searches_from(std::uint32_t link) const { return trigger.value_or(link) == link; }

  /// Whether its work is spread over the shards.
  [[nodiscard]] bool splits() const {
    return std::ranges::any_of(queries.front().sources, [](const QuerySource& link) { return !link.split.empty(); });
  }

  std::vector<Query> queries;  ///< The clause's own comes first, and each other after the query that it is in.

  /// A link variable over a record type. Every violation then comes and goes with its record, so no other change need
  /// start a search.
  std::optional<std::uint32_t> trigger;
  bool is_passive = false;  ///< It is of a term.

 private:
  Join() = default;
};

}  // namespace infuse::plan
