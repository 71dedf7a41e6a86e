// The stores' part of a plan: what is worked out once for each record, and who hears of it.
#pragma once

#include <optional>
#include <vector>

#include "expr/condition_trie.hpp"
#include "expr/key.hpp"
#include "language/program.hpp"

namespace infuse::plan {

/// Something that gets a delta when an element enters or leaves.
struct Subscriber {
  enum class Kind : std::uint8_t {
    one_shard,    ///< `where` is a fraction of 2^32, which picks the shard.
    by_key,       ///< `where` is the offset of the word that picks the shard.
    every_shard,  ///< Each shard of the join gets the delta.
    tree,         ///< `where` is the place of a runtime tree in `Plan::trees`.
    resolver,     ///< `where` is a place in `Plan::in_turn`.
    messages,     ///< It keeps up the aggregates that alarms' messages show.
    trace,        ///< It shows records to `infuse why` and to the report.
  };

  Kind kind;
  std::uint32_t where;
  std::uint32_t source;  ///< What its deltas say has changed: a join's feed, or else a context.
};

/// One bit of an element, which says that it is bound for a context and passes a filter.
struct Mark {
  std::uint32_t context = 0;
  std::vector<language::Expr> filter;  ///< These tests are over variable 0.
  bool in_view = false;                ///< A drop takes it away.
  std::vector<std::uint32_t> keys;     ///< Those of its layout that such an element needs.
  std::vector<Subscriber> subscribers;
  std::vector<std::uint32_t> unknown_in;  ///< A constraint for each test that such an element makes unknown.
  std::vector<std::uint32_t> counters;    ///< These count such elements, to tell what went undecided.
};

struct StoredKey {
  std::uint32_t offset;  ///< This is the offset of its words in an element.
  expr::Key key;
};

struct ComputedField {
  expr::Term term;
  Type type;
  std::size_t lookbacks;     ///< As in language::ComputedField.
  std::size_t series_terms;  ///< It needs so many of its type's first series terms.
};

struct SeriesTerm {
  std::uint32_t field;  ///< This hidden field gets its value.
  std::string name;
  language::Expr written;
  expr::Term argument;
};

/// A test whose outcome a record gets in one of its steps.
struct TestPlan {
  language::Test test;
  bool looks_ahead;
  bool is_resolved;
};

/// The words of one record type's elements.
struct ElementLayout {
  std::optional<std::size_t> time_field;
  std::uint32_t words = 0;  ///< In all, which is also the offset of the bits.
  std::vector<StoredKey> keys;

  /// The first bits say which of these window groups an element is bound for, and the rest are marks.
  std::uint32_t first_window_group = 0;
  std::uint32_t window_groups = 0;
  std::vector<Mark> marks;  ///< They are indexed by bit.

  expr::ConditionTrie wheres;  ///< Its exits are fed contexts.

  std::vector<ComputedField> computed;
  std::vector<language::Lookback> lookbacks;
  bool is_finished_in_turn = false;  ///< It has computed fields or series terms, so it is marked only in its turn.

  std::vector<SeriesTerm> series_terms;  ///< Each comes after those that it reads.
  std::vector<std::uint32_t> series_key;
  std::optional<Duration> series_keep;
  Duration reach{0};                              ///< It is that of the longest look-ahead term.
  std::optional<std::uint32_t> look_ahead_group;  ///< It has one if it has such a term.
  bool has_later_texts = false;                   ///< Such a term is a text, so an element's first word is for those.

  std::vector<TestPlan> tests;
  std::vector<language::Check> passed_checks;  ///< These checks decide what its `passed` contexts see.
  expr::ConditionTrie passed_wheres;  ///< If there are such checks, those contexts are here, and not in `wheres`.

  std::optional<std::uint32_t> momentary_group;
  std::optional<Duration> hold;
  bool has_passed_contexts = false;
  bool traced = false;
  bool is_screened_by_history = false;  ///< A test or a resolved constraint may read a `previous` or a series term.
};

/// The elements of one window group that have left, by key. A late record looks here for what it would have met.
struct DepartureLogPlan {
  std::string name;                ///< That of a context and the key's fields, by which a snapshot knows the log.
  std::vector<std::uint32_t> key;  ///< Fields.
};

/// A constraint relates the elements of one window group to those in a log.
struct Meeting {
  std::uint32_t log = 0;
  std::vector<std::uint32_t> key;  ///< The element's own fields, which equal the log's.
  bool is_resolved = false;

  auto operator<=>(const Meeting&) const = default;
};

/// Contexts that an element enters together and leaves together, and so share a timer.
struct WindowGroup {
  language::Window window;
  std::uint32_t name_rank = 0;
  std::vector<std::uint32_t> contexts;

  std::vector<std::uint32_t> departure_logs = {};  ///< These logs hear when one of its elements leaves.
  std::vector<Meeting> meetings = {};
  bool is_screened = false;  ///< A resolved constraint can blame its elements before they pass.
  bool is_deadline = false;  ///< It has an `after`, and a constraint can blame its elements once they have entered.
};

struct ContextPlan {
  std::uint32_t window_group = 0;
  std::uint32_t bit = 0;         ///< Its mark with no filter.
  std::uint32_t stands_for = 0;  ///< How many contexts, itself included. 0 if another stands in for it.
  expr::ConditionTrie filters;   ///< Its exits are bits.
};

inline bool has_bit(const std::uint64_t* bits, std::uint32_t bit) { return (bits[bit / 64] >> bit % 64 & 1) != 0; }

struct ElementLayouts {
  std::vector<ElementLayout> types;
  std::vector<WindowGroup> window_groups;
  std::vector<ContextPlan> contexts;
  std::vector<DepartureLogPlan> departure_logs;
  std::uint32_t counters = 0;
};

}  // namespace infuse::plan
