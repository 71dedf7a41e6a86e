#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <infuse/rules.hpp>

#include "language/expr.hpp"
#include "syntax/report.hpp"

namespace infuse::language {

/// When a fed context holds a record.
struct Window {
  Duration after{0};
  std::optional<Duration> keep;
  std::optional<std::size_t> last;
  std::vector<std::uint32_t> per;  ///< Fields.
  bool momentary =
      false;  ///< It holds a record for its own step alone. This is what a variable over a record type ranges over.
  bool passed = false;       ///< Only once it has passed.
  bool looks_ahead = false;  ///< It is momentary, and its step comes once the record's look-ahead terms are known.

  auto operator<=>(const Window&) const = default;
};

struct Context {
  Expr where;  ///< Its record is variable 0.
  Window window;
};

struct Variable {
  std::string name;
  std::uint32_t context = 0;
  bool aggregated = false;

  bool operator==(const Variable&) const = default;
};

/// The last record of each key, for `previous`.
struct Lookback {
  std::vector<std::uint32_t> per;  ///< Fields.
  std::optional<Duration> within;

  bool operator==(const Lookback&) const = default;
};

struct ComputedField {
  Expr term;                  ///< Variable 0 is the record, and those after it are what its lookbacks hold.
  std::size_t lookbacks = 0;  ///< How many of those this field and the ones above it need.
  std::size_t hidden = 0;     ///< Likewise, how many of the hidden fields they need.
};

/// One test of a `check`, for one field.
struct Test {
  std::string name;  ///< It lacks the field's name, which its constraint's has.
  bool is_suspect = false;
  std::uint32_t field = 0;
  std::uint32_t outcome = 0;   ///< This hidden field gets its truth, and stays missing if that is unknown.
  bool takes_missing = false;  ///< It asks `missing(value)`, so a missing value is tested too.
};

/// All the tests of one field.
struct Check {
  std::uint32_t field = 0;
  std::vector<Test> tests;
  /// If the type has a `passed` context, that reads this hidden field instead. It is missing where the value failed.
  std::optional<std::uint32_t> passed_value = std::nullopt;
};

/// How a record type's computed and hidden fields come about.
struct Computation {
  std::vector<ComputedField> fields;  ///< Beside RecordInfo::computed.
  std::vector<Lookback> lookbacks;

  /// Beside RecordInfo::hidden. Each is a series term over variable 0, the field that a passed value comes from, or
  /// empty for a test's outcome.
  std::vector<Expr> hidden;
  std::vector<std::uint32_t> series_key;  ///< Records are of one series if they agree in these fields.
  std::optional<Duration> series_keep;
  std::vector<Check> checks;  ///< Beside RecordInfo::checked.

  [[nodiscard]] bool has_series_terms() const;

  /// How far the longest look-ahead term reaches, if there is one.
  [[nodiscard]] std::optional<Duration> reach() const;
};

struct Constraint {
  Expr formula;
  std::vector<Variable>
      variables;                 ///< Those of the quantifiers come first, in order, and then those of the aggregates.
  std::vector<Expr> aggregates;  ///< The distinct outermost ones, sorted.
  std::optional<std::size_t> resolution;
  std::optional<Test> test = std::nullopt;  ///< If it is a test, or finds a test's doubts. Variable 0 is the record.

  [[nodiscard]] bool reads_clock() const { return contains(formula, Op::timed); }

  /// The next step depends on its results, so it cannot be checked later with the others.
  [[nodiscard]] bool is_checked_in_turn() const { return resolution || test || reads_clock(); }

  [[nodiscard]] std::uint32_t place_of(const Expr& aggregate) const {
    return static_cast<std::uint32_t>(std::lower_bound(aggregates.begin(), aggregates.end(), aggregate) -
                                      aggregates.begin());
  }
};

constexpr std::string_view default_severity = "warning";

struct Alarm {
  /// Some text of a message, and then perhaps a value.
  struct Piece {
    std::string text;
    std::optional<Expr> term;
    std::string format;
  };

  std::uint32_t constraint = 0;
  std::vector<Variable> variables;     ///< The constraint's, and then those of the message's aggregates.
  std::vector<std::uint32_t> aliases;  ///< For each of the constraint's variables, the one that terms know it as.
  std::vector<Expr> key;
  std::vector<Piece> message;
  std::optional<Duration> wait;
  std::optional<Duration> clear_after;
  bool closes_at_good_record = false;  ///< It stays open until a record of its key satisfies the constraint.

  /// It stands in place of `key`. The key is then this field, by variable, of the bound element that arrived last among
  /// those that have one.
  std::optional<std::vector<std::optional<std::uint32_t>>> by_field;
};

struct Resolution {
  enum class Policy : std::uint8_t { latest, all, variable, worst, manual };

  std::uint32_t constraint = 0;
  Policy policy = Policy::manual;
  Variables victims = 0;  ///< Those whose elements it may drop.
};

/// A rule file with its names resolved, its types checked and its calls inlined.
struct Program {
  std::vector<RecordInfo> records;
  std::vector<Computation> computations;  ///< Beside `records`.
  std::size_t declared_contexts = 0;      ///< The momentary ones come after them.

  /// If a constraint is resolved, every context comes once more from here on, as a **view** without the dropped
  /// records.
  std::uint32_t first_view = 0;
  std::vector<ContextInfo> context_infos;
  std::vector<Context> contexts;  ///< Beside `context_infos`.
  std::vector<ConstraintInfo> constraint_infos;
  std::vector<Constraint> constraints;  ///< Beside `constraint_infos`.
  std::vector<PredicateInfo> predicates;
  std::vector<AlarmInfo> alarm_infos;
  std::vector<Alarm> alarms;  ///< Beside `alarm_infos`.
  std::string alarms_by;      ///< The field of those with `by_field`.
  std::vector<Resolution> resolutions;
  std::vector<std::optional<Duration>> holds;  ///< Beside `records`.

  /// Whether a view or a passed context can lose another record while one is being pushed.
  bool drops_others_in_a_push = false;

  /// It has a `resolve`, a `hold`, a `passed` context, a `check` or a look-ahead term.
  [[nodiscard]] bool has_verdicts() const;

  [[nodiscard]] bool reads_clock() const { return std::ranges::any_of(constraints, &Constraint::reads_clock); }

  [[nodiscard]] std::size_t type_of(const RecordInfo& record) const {
    return static_cast<std::size_t>(&record - records.data());
  }
  [[nodiscard]] std::size_t type_of(std::uint32_t context) const { return type_of(*context_infos[context].record); }

  /// The term of a computed or a hidden field, over variable 0.
  [[nodiscard]] const Expr& term_of(std::size_t type, std::size_t field) const;
};

/// The variables that a violation can bind: those of a `forall` with no `exists` above it.
Variables links_of(const Constraint& constraint);

/// Whether each violation of the formula binds one of these.
bool always_binds_one(const Expr& formula, Variables variables);

/// If it is resolved, its quantifiers range over views.
Constraint with_views(Constraint constraint, const Program& program);

/// Whether each of its violations names a victim, and so is cleared by a drop within its instant.
bool is_resolved_at_once(const Constraint& constraint, const Program& program);

/// Whether each of its violations binds a variable over a record type, and so lasts for one step.
bool is_momentary(const Constraint& constraint, const Program& program);

/// As Rules::with_alarms_by.
void add_alarms_by(const std::string& field, std::optional<Duration> clear_after, Program& program);

/// Whether a term with no aggregate can be missing for any other reason than an overflow.
bool can_be_missing(const Expr& term, const Constraint& constraint, const Program& program);

/// Whether the operation can be missing even where none of its operands is, as a division by zero is.
bool is_partial(const Expr& term);

/// An element has the given fields, then the computed ones, and then the hidden ones.
inline std::size_t first_hidden(const RecordInfo& record) { return record.fields.size() + record.computed.size(); }
inline std::size_t field_count(const RecordInfo& record) { return first_hidden(record) + record.hidden.size(); }
inline const FieldInfo& field_at(const RecordInfo& record, std::size_t index) {
  if (index < record.fields.size()) return record.fields[index];
  return index < first_hidden(record) ? record.computed[index - record.fields.size()]
                                      : record.hidden[index - first_hidden(record)];
}

/// Gives a constant term as one constant, or nothing if it is missing.
using Evaluate = std::optional<Expr> (*)(const Expr& term);

/// Throws LoadError with every fault in the text. `settings` override its constants, the later ones last.
Program load(syntax::Report& report, std::span<const NamedValue> settings, Evaluate evaluate);

/// The expression as a rule file would spell it.
std::string spelling(const Expr& expr, const Program& program, const Constraint& constraint);

/// The same for a term over one record, with bare fields.
std::string bare_spelling(const Expr& expr, const Program& program, const RecordInfo& record);

/// The same for a part of a constraint that no plan has rewritten, with calls of functions as they were written.
std::string own_spelling(const Expr& expr, const Program& program, const Constraint& constraint);

}  // namespace infuse::language
