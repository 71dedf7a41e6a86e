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
  bool passed = false;  ///< Only once it has passed.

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
};

/// How a record type's computed fields come about.
struct Computation {
  std::vector<ComputedField> fields;  ///< Beside RecordInfo::computed.
  std::vector<Lookback> lookbacks;
};

struct Constraint {
  Expr formula;
  std::vector<Variable>
      variables;                 ///< Those of the quantifiers come first, in order, and then those of the aggregates.
  std::vector<Expr> aggregates;  ///< The distinct outermost ones, sorted.
  std::optional<std::size_t> resolution;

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

  /// It has a `resolve`, a `hold` or a `passed` context.
  [[nodiscard]] bool has_verdicts() const;

  [[nodiscard]] std::size_t type_of(std::uint32_t context) const {
    return static_cast<std::size_t>(context_infos[context].record - records.data());
  }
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

/// An element has the given fields, and then the computed ones.
inline std::size_t field_count(const RecordInfo& record) { return record.fields.size() + record.computed.size(); }
inline const FieldInfo& field_at(const RecordInfo& record, std::size_t index) {
  return index < record.fields.size() ? record.fields[index] : record.computed[index - record.fields.size()];
}

/// Gives a constant term as one constant, or nothing if it is missing.
using Evaluate = std::optional<Expr> (*)(const Expr& term);

/// Throws LoadError with every fault in the text. `settings` override its constants, the later ones last.
Program load(syntax::Report& report, std::span<const NamedValue> settings, Evaluate evaluate);

/// The expression as a rule file would spell it.
std::string spelling(const Expr& expr, const Program& program, const Constraint& constraint);

/// The same for a part of a constraint that no plan has rewritten, with calls of functions as they were written.
std::string own_spelling(const Expr& expr, const Program& program, const Constraint& constraint);

}  // namespace infuse::language
