// The joins' part of a plan: every clause's searches, compiled, with each distinct index, probe, block and aggregate
// once.
//
// A search numbers its variables in the order that it binds them. Searches that begin alike are then equal so far, and
// form a trie: one probe serves them all, and a condition trie fans out to what is left of each. The two searches of a
// symmetric rule are equal to their ends, and so are one.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "expr/box_filter.hpp"
#include "expr/condition_trie.hpp"
#include "expr/key.hpp"
#include "plan/queries.hpp"

namespace infuse::plan {

struct Axis {
  expr::Term term;
  bool ranked;
};

struct IndexPlan {
  std::uint32_t key_offset;
  std::vector<std::vector<Axis>> trees;  ///< The axes of each R-tree that a large bucket may get.
};

/// One look into an index.
struct Probe {
  std::uint32_t index;
  std::uint32_t tree;  ///< If its stage has a box test.
  expr::Key key;       ///< It is computed from the bound variables.

  /// If the key is of one variable, that element has its words already. Otherwise the offset is 0.
  std::uint32_t stored_variable;
  std::uint32_t stored_offset;
};

/// The end of a search.
struct Goal {
  enum class Kind : std::uint8_t { violation, dirty, witness, owner, member };

  Kind kind;
  std::uint32_t clause = 0;
  std::vector<std::uint32_t> variables;  ///< Those that have the link's elements, the witness, the owner or the member.
};

struct Stage;

/// The condition trie's first exits are the stages, and the rest the goals.
struct Fork {
  std::vector<Stage> open_stages;  ///< These have no test before them, so the condition trie knows nothing of them.
  expr::ConditionTrie trie;
  std::vector<Stage> stages;
  std::vector<Goal> goals;
};

/// Binds one more variable to each element that the probes find.
struct Stage {
  std::uint32_t variable;
  bool spares_first = false;  ///< The element of variable 0 is known to fail as this one too.
  std::vector<Probe> probes;
  std::optional<expr::BoxFilter> box;
  Fork then;
};

/// It leads from a change in a block, as variable 0, to the bindings of a clause that need rechecking.
struct DeltaQuery {
  std::uint32_t clause;
  bool witness_raises;  ///< A new witness can only raise violations. Otherwise it can only clear them.
  Fork search;

  /// A keyed block has one. Only an element that is alone with its key here changes anything.
  std::optional<std::uint32_t> key_index;
  expr::Test same_key;  ///< It compares the keys of variables 0 and 1.
};

/// The elements of a feed by a key, and what aggregates need of each group. The terms are over variable 0.
struct SummaryPlan {
  std::vector<expr::Term> key;
  bool lags;                   ///< See Grouping.
  bool knows_members = false;  ///< So that they can be left out.
  std::vector<aggregate::Column> columns;
};

struct KeptAggregate {
  std::uint32_t summary;
  std::uint32_t column;
  aggregate::Question question;
  std::vector<expr::Term> key;
  std::optional<expr::Test> word;
  std::vector<std::uint32_t> left_out;
};

struct ScannedAggregate {
  Fork members;
  aggregate::Scan scan;
};

struct Block {
  Upkeep upkeep;
  Fork witness;

  // Only a witnessed block has this.
  Fork owners;
  std::vector<std::uint32_t> lacking;     ///< Indexes of the owners that have no witness.
  std::vector<DeltaQuery> delta_queries;  ///< From an owner whose block has turned.
};

/// The elements of a context that pass a filter, and all that is to be done when one enters or leaves.
struct Feed {
  std::vector<std::uint32_t> indexes;
  std::vector<DeltaQuery> delta_queries;
  std::vector<std::uint32_t> owner_in;  ///< Witnessed blocks.
  std::vector<std::uint32_t> witness_in;
  bool concerns_witnesses = false;
  bool concerns_aggregates = false;
  std::vector<std::uint32_t> summaries;
  std::vector<Fork> reviews;  ///< To the bindings whose aggregates it changes.
  Fork violations;            ///< Of the clauses with a link variable over it.
};

/// One of Constraint::aggregates, whose value a violation notes for its reason.
struct Reading {
  std::uint32_t place;
  expr::Term term;
};

struct ClausePlan {
  std::uint32_t constraint;
  std::vector<std::uint32_t> variables;  ///< The link variables, as the constraint numbers them.
  std::vector<std::uint32_t> feeds;      ///< Beside those.
  expr::Test violated;  ///< It tests the link variables, numbered from 0. It is there only if the clause has subqueries
                        ///< or no links.
  std::uint32_t home = 0;         ///< If it has no links, its shard, as in Subscriber.
  std::vector<Reading> readings;  ///< They read the link variables, numbered from 0.
  std::size_t aggregates = 0;     ///< How many its constraint has.
};

struct Network {
  std::vector<Feed> feeds;
  std::vector<IndexPlan> indexes;
  std::vector<Block> blocks;
  std::vector<SummaryPlan> summaries;
  std::vector<std::variant<KeptAggregate, ScannedAggregate>> aggregates;
  std::vector<ClausePlan> clauses;
};

}  // namespace infuse::plan
