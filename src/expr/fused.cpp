#include "expr/fused.hpp"

#include "base/values.hpp"
#include "expr/term.hpp"

namespace infuse::expr {
namespace {

using language::Expr;
using language::Op;

/// Flags are combined with no branch, as a test's outcome is often a toss-up.
template <typename Number>
struct Maybe {
  Number number;
  bool known;
};

template <typename Number>
struct Field {
  FieldTerm field;

  Maybe<Number> operator()(const Scope& scope) const {
    const Value& value = scope.bound[field.variable]->values()[field.field];
    return {std::bit_cast<Number>(detail::Access::word(value)), !value.missing()};
  }
};

template <typename Number>
struct Constant {
  Number number;
  Maybe<Number> operator()(const Scope&) const { return {number, true}; }
};

bool all_of(auto... flags) { return (int{flags} & ...) != 0; }

template <typename Number, bool Absolute>
struct Difference {
  Field<Number> left, right;

  Maybe<Number> operator()(const Scope& scope) const {
    const Maybe<Number> a = left(scope), b = right(scope);
    if constexpr (std::is_floating_point_v<Number>) {
      const double difference = a.number - b.number;
      return {Absolute ? std::abs(difference) : difference, all_of(a.known, b.known, std::isfinite(difference))};
    } else {
      Number difference = 0;
      const bool overflows =
          Absolute ? __builtin_sub_overflow(std::max(a.number, b.number), std::min(a.number, b.number), &difference)
                   : __builtin_sub_overflow(a.number, b.number, &difference);
      return {difference, all_of(a.known, b.known, !overflows)};
    }
  }
};

struct Distance {
  Field<double> x1, y1, x2, y2;

  Maybe<double> operator()(const Scope& scope) const {
    const Maybe<double> a = x1(scope), b = y1(scope), c = x2(scope), d = y2(scope);
    const double distance = base::distance({a.number, b.number}, {c.number, d.number});
    return {distance, all_of(a.known, b.known, c.known, d.known, std::isfinite(distance))};
  }
};

Test compared(Op op, auto left, auto right) {
  const auto by = [&](auto order) {
    return Test{[=](const Scope& scope) {
      const auto a = left(scope), b = right(scope);
      return all_of(a.known, b.known, order(a.number, b.number));
    }};
  };
  switch (op) {
    case Op::equal:
      return by(std::equal_to{});
    case Op::unequal:
      return by(std::not_equal_to{});
    case Op::less:
      return by(std::less{});
    case Op::less_equal:
      return by(std::less_equal{});
    case Op::greater:
      return by(std::greater{});
    default:
      return by(std::greater_equal{});
  }
}

template <typename Number>
bool is_field(const Expr& term) {
  return term.op == Op::field && term.type != Type::text &&
         (term.type == Type::real) == std::is_floating_point_v<Number>;
}

/// If the term is a constant that a `Number` holds exactly.
template <typename Number>
std::optional<Constant<Number>> constant_of(const Expr& term) {
  // An `if` has tests of its own, and trying each of them here too would double the work at every level.
  if (!is_constant(term) || term.type == Type::text || contains(term, Op::choice)) return std::nullopt;
  const Value value = Term{term}.constant();
  if constexpr (std::is_floating_point_v<Number>) {
    if (base::equal(value, base::number(value))) return Constant<Number>{base::number(value)};
  } else {
    if (base::is_whole(value)) return Constant<Number>{base::whole(value)};
  }
  return std::nullopt;
}

template <typename Number>
std::optional<Test> fused_as(Op op, const Expr& left, const Expr& right) {
  const auto field = [](const Expr& term) { return Field<Number>{FieldTerm{term}}; };
  if (is_field<Number>(left) && is_field<Number>(right)) return compared(op, field(left), field(right));
  const std::optional<Constant<Number>> limit = constant_of<Number>(right);
  if (!limit) return std::nullopt;
  if (is_field<Number>(left)) return compared(op, field(left), *limit);

  const Expr& inner = left.op == Op::abs ? left.operands[0] : left;
  const std::vector<Expr>& parts = inner.operands;
  if (!std::ranges::all_of(parts, is_field<Number>)) return std::nullopt;
  if (inner.op == Op::subtract) {
    return left.op == Op::abs ? compared(op, Difference<Number, true>{field(parts[0]), field(parts[1])}, *limit)
                              : compared(op, Difference<Number, false>{field(parts[0]), field(parts[1])}, *limit);
  }
  if constexpr (std::is_floating_point_v<Number>) {
    if (inner.op == Op::distance)
      return compared(op, Distance{field(parts[0]), field(parts[1]), field(parts[2]), field(parts[3])}, *limit);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Test> fused(const Expr& formula) {
  if (!formula.is_comparison()) return std::nullopt;
  const Expr &left = formula.operands[0], &right = formula.operands[1];
  const std::optional<Test> real = fused_as<double>(formula.op, left, right);
  return real ? real : fused_as<std::int64_t>(formula.op, left, right);
}

std::optional<Test> fused_inside(const Expr& test, const base::Polygon& polygon) {
  if (!is_field<double>(test.operands[0]) || !is_field<double>(test.operands[1])) return std::nullopt;
  return Test{[polygon, x = Field<double>{FieldTerm{test.operands[0]}},
               y = Field<double>{FieldTerm{test.operands[1]}}](const Scope& scope) {
    const Maybe<double> east = x(scope), north = y(scope);
    return all_of(east.known, north.known, polygon.contains({east.number, north.number}));
  }};
}

}  // namespace infuse::expr
