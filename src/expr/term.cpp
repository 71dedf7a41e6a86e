#include "expr/term.hpp"

#include <cmath>

#include <infuse/detail/text.hpp>

#include "base/geometry.hpp"
#include "base/values.hpp"

namespace infuse::expr {
namespace {

using base::is_real;
using base::is_whole;
using base::number;
using base::whole;
using language::Expr;
using language::Op;
using Compute = std::function<Value(const Scope&)>;

Value finite(double real) { return std::isfinite(real) ? Value{real} : Value{}; }

template <auto Function, typename... Values>
Value unless_missing(Values... values) {
  return (values.missing() || ...) ? Value{} : Function(values...);
}

template <auto Function, typename Operand, std::size_t... Index>
Compute apply(const Expr& expr, std::index_sequence<Index...>) {
  return [operands = std::array{Operand{expr.operands[Index]}...}](const Scope& scope) {
    return unless_missing<Function>(operands[Index](scope)...);
  };
}

/// The function of the expression's N operands, which are mostly plain fields.
template <std::size_t N, auto Function>
Compute apply(const Expr& expr) {
  constexpr std::make_index_sequence<N> each;
  return has_only_fields(expr) ? apply<Function, FieldTerm>(expr, each) : apply<Function, Term>(expr, each);
}

Value add(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(number(a) + number(b));
  std::int64_t sum = 0;
  return __builtin_add_overflow(whole(a), whole(b), &sum) ? Value{} : Value{sum};
}

Value subtract(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(number(a) - number(b));
  std::int64_t difference = 0;
  return __builtin_sub_overflow(whole(a), whole(b), &difference) ? Value{} : Value{difference};
}

Value multiply(Value a, Value b) {
  if (is_real(a) || is_real(b)) return finite(number(a) * number(b));
  std::int64_t product = 0;
  return __builtin_mul_overflow(whole(a), whole(b), &product) ? Value{} : Value{product};
}

Value divide(Value a, Value b) { return number(b) == 0 ? Value{} : finite(number(a) / number(b)); }

Value remainder(Value a, Value b) {
  if (whole(b) == 0) return {};
  return whole(b) == -1 ? 0 : whole(a) % whole(b);  // the least int % -1 would trap
}

Value negate(Value a) { return is_real(a) ? Value{-number(a)} : subtract(0, a); }

Value absolute(Value a) {
  if (is_real(a)) return std::abs(number(a));
  return whole(a) == std::numeric_limits<std::int64_t>::min() ? Value{} : Value{std::abs(whole(a))};
}

Value square_root(Value a) { return number(a) < 0 ? Value{} : Value{std::sqrt(number(a))}; }
Value floor(Value a) { return is_whole(a) ? a : Value{base::exactly_whole(std::floor(number(a)))}; }
Value length(Value text) { return detail::code_points(base::text(text)); }
Value slice(Value text, Value from, Value to) { return detail::slice(base::text(text), whole(from), whole(to)); }
Value seconds(Value duration) { return number(duration) / 1e6; }

template <double (*Metric)(base::Point, base::Point)>
Value between(Value x1, Value y1, Value x2, Value y2) {
  return finite(Metric({number(x1), number(y1)}, {number(x2), number(y2)}));
}

Compute extreme(const Expr& expr) {
  const auto better = expr.op == Op::min ? std::partial_ordering::less : std::partial_ordering::greater;
  return [better, terms = compile_terms(expr.operands)](const Scope& scope) {
    Value best;
    for (const Term& term : terms) {
      const Value value = term(scope);
      if (value.missing()) return value;
      if (best.missing() || base::compare(value, best) == better) best = value;
    }
    return best;
  };
}

/// What `v == w` compares: a managed element's id, or where a pushed record is, which no other live one shares.
Compute identity(std::uint32_t variable) {
  return [variable](const Scope& scope) {
    const base::Element& element = *scope.bound[variable];
    return element.managed ? element.id : Value{reinterpret_cast<std::intptr_t>(&element)};
  };
}

Compute compile(const Expr& expr) {
  switch (expr.op) {
    case Op::record:
      return identity(expr.variable);
    case Op::add:
      return apply<2, add>(expr);
    case Op::subtract:
      return apply<2, subtract>(expr);
    case Op::multiply:
      return apply<2, multiply>(expr);
    case Op::divide:
      return apply<2, divide>(expr);
    case Op::remainder:
      return apply<2, remainder>(expr);
    case Op::negate:
      return apply<1, negate>(expr);
    case Op::abs:
      return apply<1, absolute>(expr);
    case Op::sqrt:
      return apply<1, square_root>(expr);
    case Op::floor:
      return apply<1, floor>(expr);
    case Op::length:
      return apply<1, length>(expr);
    case Op::slice:
      return apply<3, slice>(expr);
    case Op::seconds:
      return apply<1, seconds>(expr);
    case Op::distance:
      return apply<4, between<base::distance>>(expr);
    case Op::meters:
      return apply<4, between<base::meters>>(expr);
    default:
      return extreme(expr);
  }
}

}  // namespace

Term::Term(const Expr& expr) : field_(expr) {
  if (expr.op == Op::field) {
    form_ = Form::field;
  } else if (expr.op == Op::constant) {
    form_ = Form::constant;
    if (expr.type == Type::text) text_ = std::make_shared<const std::string>(expr.text);
    constant_ = text_ ? Value{*text_} : expr.value();
  } else {
    compute_ = compile(expr);
    if (free_variables(expr) != 0) return;
    form_ = Form::constant;
    constant_ = compute_(Scope{});
  }
}

}  // namespace infuse::expr
