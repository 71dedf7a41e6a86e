// How rules are checked a batch of columns at a time, if every one of their constraints has a column operator.
#pragma once

#include <string>
#include <variant>

#include "aggregate/accumulator.hpp"
#include "plan/strategy.hpp"

namespace infuse::plan {

/// Given fields, which rise.
using KeyFields = std::vector<std::uint32_t>;

/// The rows of a context that pass a filter. Here and below, a formula about one row has it as variable 0.
struct RowSelection {
  std::uint32_t context = 0;
  language::Expr filter = {};

  bool operator==(const RowSelection&) const = default;
};

/// A constraint whose one variable is over the record type, or over a window of time.
struct RowTestPlan {
  std::uint32_t constraint = 0;
  RowSelection violating;  ///< Over the record type, its filter may have an `Op::summary` of each of its aggregates.
  std::vector<std::uint32_t> aggregates =
      {};  ///< These are places in `ColumnPlan::aggregates`, beside `Constraint::aggregates`.
};

/// An aggregate over the rows that have the key of the one that is being judged.
struct KeyedAggregatePlan {
  RowSelection rows;
  KeyFields key;
  language::Expr term;
  aggregate::Question question;
  bool leaves_out_own_row = false;

  bool operator==(const KeyedAggregatePlan&) const = default;
};

/// A constraint that each owner violates while no witness of its key covers it. A heartbeat is one. So is a timeout, in
/// which each record covers itself for a while, and so is a test of each key's newest record, which nothing covers.
struct CoverPlan {
  std::uint32_t constraint = 0;
  KeyFields key;
  RowSelection owners;
  std::optional<RowSelection> witnesses = std::nullopt;
  Duration cover{0};  ///< A witness covers its key for this long.
  bool reads_clock = false;
};

/// Finds the pairs of rows from two windows of time that have equal keys, or else are near each other.
struct PairSearchPlan {
  std::array<RowSelection, 2> sides;
  KeyFields key = {};
  std::array<language::Expr, 2> coordinates = {};  ///< Only a search with no key has these, and a radius.
  double radius = 0;

  bool operator==(const PairSearchPlan&) const = default;
};

/// The constraints of two variables that share one search.
struct PairJoinPlan {
  struct Rule {
    std::uint32_t constraint;
    language::Expr violated;  ///< It is what remains to be tested of a pair.
    bool is_symmetric;
  };

  PairSearchPlan search;
  std::vector<Rule> rules = {};
};

/// An alarm that stays open until a record of its key is good.
struct GoodRecordPlan {
  std::uint32_t alarm;
  std::uint32_t constraint;
  std::vector<std::uint32_t> key;  ///< These given fields are in the alarm's order.
};

struct ColumnPlan {
  /// Each context and each table of `previous` needs a bit of 32, and one bit is for the steps that `now` makes.
  static constexpr std::size_t most_windows = 31;

  std::vector<RowTestPlan> row_tests;
  std::vector<CoverPlan> covers;
  std::vector<PairJoinPlan> pair_joins;
  std::vector<GoodRecordPlan> good_records;

  std::vector<KeyedAggregatePlan> aggregates;
};

/// It gives the plan, or else a clause that says why there is none.
std::variant<ColumnPlan, std::string> plan_columns(const language::Program& program, const Strategies& strategies);

}  // namespace infuse::plan
