#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <infuse/value.hpp>

namespace infuse::language {

enum class Op : std::uint8_t {
  // Terms.
  constant,
  field,
  record,     ///< A variable itself: an extern predicate's argument, or a side of `v == w`.
  parameter,  ///< A predicate's value parameter. None is left once predicates are inlined.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  negate,
  abs,
  min,
  max,
  sqrt,
  floor,
  length,
  slice,
  seconds,
  distance,
  meters,
  as_real,
  ceil,
  round,
  log,
  exp,
  pow,
  sin,
  cos,
  atan2,
  lower,
  year,  ///< These six take a time, and perhaps the name of a zone.
  month,
  day,
  hour,
  minute,
  weekday,
  choice,  ///< `if`: formulas and terms in turn, and one more term.
  coalesce,
  truth,      ///< A formula as a bool, which is missing where it is unknown.
  previous,   ///< The variable of a Lookback, and a term over it.
  aggregate,  ///< It binds a variable in a formula and a term. `index` is its kind, and `real` a quantile's share.
  summary,    ///< It occurs only in a plan, and is the aggregate numbered `index`. The operands are the outer variables
              ///< that it reads.
  now,        ///< The clock. In a loaded program, it is always within an `Op::timed`.

  // Series terms. The one operand is the argument, and `whole` is the length of the window. In a loaded program, each
  // is
  // the term of a hidden field, which stands in its place.
  before,
  latest,
  step,
  rate,
  run,
  held,
  since,
  increase,
  time_avg,
  over,  ///< In this and the next two, `index` and `real` are as in an aggregate.
  over_last,
  around,
  next,
  // Tests.
  equal,
  unequal,
  less,
  less_equal,
  greater,
  greater_equal,
  is_true,
  missing,
  one_of,
  starts_with,
  ends_with,
  contains,
  matches,
  inside,
  call,   ///< It calls an extern predicate. In a plan, `whole` is its constraint's number plus one.
  block,  ///< It occurs only in a plan, and is the `exists` numbered `index`. The operands are the outer variables that
          ///< it reads.
  timed,  ///< Its one operand is a test whose truth can change as time passes.
  // Connectives. With no operands they are true and false.
  all,
  any,
  // Quantifiers. The one operand is the body.
  forall,
  exists,
};

enum class Aggregate : std::uint8_t {
  count,
  count_distinct,
  sum,
  avg,
  stddev,
  min,
  max,
  median,
  quantile,
  first,
  last,
  mad,
  slope,
};

constexpr bool is_calendar(Op op) { return op >= Op::year && op <= Op::weekday; }
constexpr bool is_series(Op op) { return op >= Op::before && op <= Op::next; }
constexpr bool looks_ahead(Op op) { return op == Op::around || op == Op::next; }

/// A set of a constraint's variables, one bit each.
using Variables = std::uint64_t;
constexpr std::size_t max_variables = 64;
constexpr Variables only(std::uint32_t variable) { return Variables{1} << variable; }

std::vector<std::uint32_t> listed(Variables set);

/// A typed term or formula. Formulas are in negation normal form: `not` and `implies` have been pushed down to the
/// tests, which is the paper's Flip done once instead of on every evaluation.
struct Expr {
  Op op = Op::all;
  Type type = Type::boolean;
  bool negated = false;        ///< Of a test that is no comparison; see also plan::Clause.
  bool premise = false;        ///< It was written before `implies`, or after `where`. Only wording depends on that.
  bool leading = false;        ///< It is a `forall` or a premise as written, with no `and`, `or` or `not` around it.
  std::uint32_t variable = 0;  ///< A field, record, parameter, quantifier or aggregate has one.
  std::uint32_t index = 0;     ///< It is a field's or an extern predicate's place, or a pattern's size.
  std::int64_t whole = 0;      ///< A constant is in one of these three.
  double real = 0;
  std::string text;
  std::vector<Expr> operands;
  std::string called;      ///< `usual(r)`, if it is a function's body on records alone. Likewise only for wording.
  std::size_t offset = 0;  ///< For a diagnostic, this is where `now` or a series term was written.

  bool operator==(const Expr& other) const;

  /// An arbitrary order, by which equal expressions can be found.
  std::partial_ordering operator<=>(const Expr& other) const;

  [[nodiscard]] Value value() const;
  [[nodiscard]] Aggregate kind() const { return static_cast<Aggregate>(index); }
  [[nodiscard]] bool is_formula() const { return op >= Op::equal; }
  [[nodiscard]] bool is_comparison() const { return op >= Op::equal && op <= Op::greater_equal; }
  [[nodiscard]] bool is_ordering() const { return op >= Op::less && op <= Op::greater_equal; }
  [[nodiscard]] bool is_connective() const { return op == Op::all || op == Op::any; }
  [[nodiscard]] bool is_quantifier() const { return op == Op::forall || op == Op::exists; }
  [[nodiscard]] bool reads_variable() const { return op == Op::field || op == Op::record; }
};

/// `value` must not be missing.
Expr constant(Value value);

Expr operation(Op op, Type type, std::vector<Expr> operands);

/// Each variable itself.
std::vector<Expr> records_of(Variables variables);

/// What stands for an aggregate in a plan.
Expr summary_of(const Expr& aggregate, std::size_t number);

/// `all` or `any` of the operands, with nested ones of the same kind flattened.
Expr connect(Op connective, std::vector<Expr> operands);

/// The operands of an `all`, or else the formula alone.
std::vector<Expr> conjuncts(Expr formula);

Expr negation(Expr formula);

/// The test within an `Op::timed`, or else the formula itself.
inline const Expr& untimed(const Expr& formula) { return formula.op == Op::timed ? formula.operands.front() : formula; }

/// The negation, marked as that of a premise.
Expr unless(Expr premise);

/// Sets `leading` on the formula, and on its operands if it is a connective.
Expr with_leading(Expr formula, bool leading);

/// The distinct outermost aggregates, sorted.
std::vector<Expr> aggregates_in(const Expr& formula);

constexpr bool is_at_most(Op op) { return op == Op::less || op == Op::less_equal; }

/// The comparison that says the same with its sides exchanged.
Op mirrored(Op comparison);

/// Those that it reads and does not bind.
Variables free_variables(const Expr& expr);

/// Counts a long text or a pattern as the many nodes whose memory it takes.
inline std::size_t own_size(const Expr& expr) {
  return 1 + expr.text.size() / sizeof(Expr) + (expr.op == Op::constant ? expr.index : 0);
}

/// The size that it would have with its parameters replaced by arguments of these sizes.
std::size_t size_of(const Expr& expr, std::span<const std::size_t> arguments = {});

bool contains(const Expr& expr, Op op);
inline bool is_quantified(const Expr& expr) { return contains(expr, Op::forall) || contains(expr, Op::exists); }

/// The first part, outermost first, whose operation is wanted. It is null if there is none.
const Expr* find_part(const Expr& expr, bool (*is_wanted)(Op));

/// It puts one variable in the place of another, wherever that is read.
void rename_variable(Expr& expr, std::uint32_t from, std::uint32_t to);

/// It depends on the bound elements alone, and is cheap.
bool is_plain(const Expr& expr);

/// It is plain, and reads no variable or parameter.
bool is_constant(const Expr& expr);

/// It has a block or a summary, and so depends on other elements than the bound ones.
inline bool has_subquery(const Expr& expr) { return contains(expr, Op::block) || contains(expr, Op::summary); }

/// It exchanges the two variables.
Expr swapped(Expr expr, std::uint32_t a, std::uint32_t b);

/// It numbers each variable by its place in `order`. The expression has no quantifier or aggregate.
Expr renumbered(Expr expr, std::span<const std::uint32_t> order);

/// One spelling for all that differ only in the order of operands that commute exactly.
Expr canonical(Expr expr);

}  // namespace infuse::language
