#include "expr/term.hpp"

#include "base/calendar.hpp"
#include "base/text_room.hpp"
#include "expr/arithmetic.hpp"
#include "expr/clock.hpp"
#include "expr/test.hpp"

namespace infuse::expr {
namespace {

using language::Expr;
using language::Op;
using Compute = std::function<Value(const Scope&)>;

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

Compute choice(const Expr& expr) {
  std::vector<std::pair<Test, Term>> cases;
  for (std::size_t i = 0; i + 1 < expr.operands.size(); i += 2)
    cases.emplace_back(compile_test(expr.operands[i]), expr.operands[i + 1]);
  return [cases = std::move(cases), otherwise = Term{expr.operands.back()}](const Scope& scope) {
    for (const auto& [condition, term] : cases) {
      if (condition(scope)) return term(scope);
    }
    return otherwise(scope);
  };
}

Compute coalesce(const Expr& expr) {
  return [terms = compile_terms(expr.operands)](const Scope& scope) {
    for (const Term& term : terms) {
      if (const Value value = term(scope); !value.missing()) return value;
    }
    return Value{};
  };
}

Compute truth(const Expr& formula) {
  return [holds = compile_test(formula), fails = compile_test(negation(formula))](const Scope& scope) {
    return holds(scope) ? Value{true} : fails(scope) ? Value{false} : Value{};
  };
}

Compute lower(const Expr& operand) {
  return [term = Term{operand}, room = base::TextRoom{}](const Scope& scope) {
    constexpr auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
    const Value value = term(scope);
    if (value.missing() || std::ranges::none_of(base::text(value), is_upper)) return value;
    std::string& text = room.of_this_thread().assign(base::text(value));
    for (char& c : text) c = is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c;
    return Value{text};
  };
}

std::int64_t part_of(const absl::CivilSecond& civil, Op part) {
  switch (part) {
    case Op::year:
      return civil.year();
    case Op::month:
      return civil.month();
    case Op::day:
      return civil.day();
    case Op::hour:
      return civil.hour();
    case Op::minute:
      return civil.minute();
    default:
      return static_cast<int>(absl::GetWeekday(civil)) - static_cast<int>(absl::Weekday::monday) + 1;
  }
}

Compute calendar(const Expr& expr) {
  const absl::TimeZone zone =
      expr.operands.size() == 1 ? absl::UTCTimeZone() : base::find_zone(expr.operands[1].text).value();
  return [term = Term{expr.operands[0]}, zone, part = expr.op](const Scope& scope) {
    const Value value = base::as_type(term(scope), Type::time);
    const Time time{Duration{base::whole(value)}};
    if (value.missing() || !base::is_in_calendar(time)) return Value{};
    return Value{part_of(absl::ToCivilSecond(base::to_absl(time), zone), part)};
  };
}

Compute previous(const Expr& expr) {
  return [memory = expr.operands[0].variable, term = Term{expr.operands[1]}](const Scope& scope) {
    return scope.bound[memory] ? term(scope) : Value{};
  };
}

Compute summary(const Expr& expr) {
  const std::optional<base::TextRoom> room = expr.type == Type::text ? std::optional{base::TextRoom{}} : std::nullopt;
  return [outer = OuterVariables{expr}, number = expr.index, room](const Scope& scope) {
    Scope inner = outer.from(scope);
    return scope.aggregates->value(number, inner, room ? &room->of_this_thread() : nullptr);
  };
}

Compute compile(const Expr& expr) {
  if (is_calendar(expr.op)) return calendar(expr);
  switch (expr.op) {
    case Op::record:
      return [variable = expr.variable](const Scope& scope) { return scope.bound[variable]->identity(); };
    case Op::now:
      return [](const Scope& scope) { return scope.clock->shown; };
    case Op::add:
      return apply<2, arithmetic::add>(expr);
    case Op::subtract:
      return apply<2, arithmetic::subtract>(expr);
    case Op::multiply:
      return apply<2, arithmetic::multiply>(expr);
    case Op::divide:
      return apply<2, arithmetic::divide>(expr);
    case Op::remainder:
      return apply<2, arithmetic::remainder>(expr);
    case Op::negate:
      return apply<1, arithmetic::negate>(expr);
    case Op::abs:
      return apply<1, arithmetic::absolute>(expr);
    case Op::sqrt:
      return apply<1, arithmetic::square_root>(expr);
    case Op::floor:
      return apply<1, arithmetic::floor>(expr);
    case Op::length:
      return apply<1, arithmetic::length>(expr);
    case Op::slice:
      return apply<3, arithmetic::slice>(expr);
    case Op::seconds:
      return apply<1, arithmetic::seconds>(expr);
    case Op::distance:
      return apply<4, arithmetic::between<base::distance>>(expr);
    case Op::meters:
      return apply<4, arithmetic::between<base::meters>>(expr);
    case Op::as_real:
      return apply<1, arithmetic::as_real>(expr);
    case Op::ceil:
      return apply<1, arithmetic::ceil>(expr);
    case Op::round:
      return apply<1, arithmetic::round>(expr);
    case Op::log:
      return apply<1, arithmetic::log>(expr);
    case Op::exp:
      return apply<1, arithmetic::exp>(expr);
    case Op::pow:
      return apply<2, arithmetic::pow>(expr);
    case Op::sin:
      return apply<1, arithmetic::sin>(expr);
    case Op::cos:
      return apply<1, arithmetic::cos>(expr);
    case Op::atan2:
      return apply<2, arithmetic::atan2>(expr);
    case Op::min:
    case Op::max:
      return extreme(expr);
    case Op::lower:
      return lower(expr.operands[0]);
    case Op::choice:
      return choice(expr);
    case Op::coalesce:
      return coalesce(expr);
    case Op::truth:
      return truth(expr.operands[0]);
    case Op::previous:
      return previous(expr);
    case Op::summary:
      return summary(expr);
    default:
      throw std::logic_error("this is no term of a plan");
  }
}

}  // namespace

Term::Term(const Expr& expr) : field_(expr) {
  if (expr.op == Op::field) {
    form_ = Form::field;
    return;
  }
  if (expr.op != Op::constant) compute_ = compile(expr);
  if (!language::is_constant(expr)) return;
  form_ = Form::constant;
  constant_ = compute_ ? compute_(Scope{}) : expr.value();
  if (base::is_text(constant_)) constant_ = *(text_ = std::make_shared<const std::string>(base::text(constant_)));
  compute_ = nullptr;
}

std::optional<Expr> evaluated(const Expr& term) {
  const Term compiled{term};
  const Value value = base::as_type(compiled.constant(), term.type);
  return value.missing() ? std::nullopt : std::optional{language::constant(value)};
}

}  // namespace infuse::expr
