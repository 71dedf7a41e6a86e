#include "expr/test.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "base/pattern.hpp"
#include "base/polygon.hpp"
#include "base/values.hpp"
#include "expr/clock.hpp"
#include "expr/externs.hpp"
#include "expr/fused.hpp"
#include "expr/term.hpp"

namespace infuse::expr {
namespace {

using base::number;
using base::text;
using language::Expr;
using language::Op;

template <typename Left, typename Right, typename Function>
Test binary(Left left, Right right, Function function) {
  return [function, left, right](const Scope& scope) {
    const Value a = left(scope), b = right(scope);
    return !a.missing() && !b.missing() && function(a, b);
  };
}

/// A test of the first two operands, which is unknown if either is missing.
template <typename Function>
Test binary(const Expr& expr, Function function) {
  const Expr &left = expr.operands[0], &right = expr.operands[1];
  if (left.op == Op::field && right.op == Op::field) return binary(FieldTerm{left}, FieldTerm{right}, function);
  if (right.op != Op::constant || right.type == Type::text) return binary(Term{left}, Term{right}, function);

  // An int beside a real is made a real, where that is exact, to spare each call the mixed comparison.
  const bool as_real = left.type == Type::real && base::equal(right.value(), number(right.value()));
  const auto constant = [value = as_real ? number(right.value()) : right.value()](const Scope&) { return value; };
  return binary(Term{left}, constant, function);
}

/// Each pair of types gets its own machine comparison, which one three-way result would hide from the compiler.
template <typename Order>
Test ordering(const Expr& expr) {
  return binary(expr, [](Value a, Value b) {
    if (base::is_real(a) && base::is_real(b)) return Order{}(number(a), number(b));
    if (base::is_whole(a) && base::is_whole(b)) return Order{}(base::whole(a), base::whole(b));
    const std::partial_ordering order = base::compare(a, b);
    return Order{}(order > 0, order < 0);
  });
}

Test one_of(const Expr& expr) {
  const Term subject{expr.operands.front()};
  std::vector<Term> items = compile_terms(std::span{expr.operands}.subspan(1));
  const bool wanted = !expr.negated;
  const Scope none{};
  if (std::ranges::all_of(items, [&](const Term& item) { return item.is_constant() && !item(none).missing(); })) {
    constexpr auto less = [](Value a, Value b) { return base::compare(a, b) < 0; };
    std::vector<Value> sorted(items.size());
    std::ranges::transform(items, sorted.begin(), [&](const Term& item) { return item(none); });
    std::ranges::sort(sorted, less);
    return [subject, sorted, wanted, less, text_owners = std::move(items)](const Scope& scope) {
      const Value value = subject(scope);
      return !value.missing() && std::ranges::binary_search(sorted, value, less) == wanted;
    };
  }
  return [subject, items, wanted](const Scope& scope) {
    const Value value = subject(scope);
    bool known = !value.missing();
    for (const Term& item : items) {
      const Value other = item(scope);
      if (base::equal(value, other)) return wanted;
      known = known && !other.missing();
    }
    return known && !wanted;
  };
}

/// False if a coordinate is missing.
bool evaluate_points(std::span<const Term> coordinates, const Scope& scope, auto& points) {
  for (std::size_t i = 0; i < coordinates.size(); i += 2) {
    const Value x = coordinates[i](scope), y = coordinates[i + 1](scope);
    if (x.missing() || y.missing()) return false;
    points.push_back({number(x), number(y)});
  }
  return true;
}

std::optional<base::Polygon> constant_polygon(std::span<const Term> coordinates) {
  std::vector<base::Point> corners;
  if (!std::ranges::all_of(coordinates, &Term::is_constant) || !evaluate_points(coordinates, Scope{}, corners))
    return std::nullopt;
  return base::Polygon{std::move(corners)};
}

Test inside(const Expr& expr) {
  const bool wanted = !expr.negated;
  std::vector<Term> terms = compile_terms(expr.operands);
  if (std::optional<base::Polygon> fixed = constant_polygon(std::span{terms}.subspan(2))) {
    if (std::optional<Test> test = wanted ? fused_inside(expr, *fixed) : std::nullopt) return std::move(*test);
    return binary(terms[0], terms[1], [wanted, polygon = std::move(*fixed)](Value x, Value y) {
      return polygon.contains({number(x), number(y)}) == wanted;
    });
  }
  return [terms = std::move(terms), wanted](const Scope& scope) {
    boost::container::small_vector<base::Point, 16> points;
    return evaluate_points(terms, scope, points) && base::inside(points[0], {&points[1], points.size() - 1}) == wanted;
  };
}

Test matches(const Expr& expr) {
  return [subject = Term{expr.operands[0]}, pattern = base::compile_pattern(expr.operands[1].text),
          wanted = !expr.negated](const Scope& scope) {
    const Value value = subject(scope);
    return !value.missing() && RE2::FullMatch(text(value), *pattern) == wanted;
  };
}

Test call(const Expr& expr) {
  return [expr, terms = compile_terms(expr.operands)](const Scope& scope) {
    boost::container::small_vector<Predicates::Argument, 8> arguments;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (const Expr& operand = expr.operands[i]; operand.op == Op::record) {
        arguments.emplace_back(detail::Access::make<RecordView>(*scope.bound[operand.variable]));
      } else if (const Value value = base::as_type(terms[i](scope), operand.type); !value.missing()) {
        arguments.emplace_back(value);
      } else {
        return false;
      }
    }
    return scope.externs->call(expr, {arguments.data(), arguments.size()}) == std::optional{!expr.negated};
  };
}

Test block(const Expr& expr) {
  return [outer = OuterVariables{expr}, number = expr.index, wanted = !expr.negated](const Scope& scope) {
    Scope inner = outer.from(scope);
    return scope.blocks->holds(number, inner) == wanted;
  };
}

Test connective(const Expr& expr) {
  std::vector<Test> parts;
  parts.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) parts.push_back(compile_test(operand));
  return [parts = std::move(parts), deciding = expr.op == Op::any, negated = expr.negated](const Scope& scope) {
    for (const Test& part : parts) {
      if (part(scope) == deciding) return deciding != negated;
    }
    return deciding == negated;
  };
}

}  // namespace

Test compile_test(const Expr& formula) {
  if (formula.is_comparison() && formula.operands[0].op == Op::constant && formula.operands[1].op != Op::constant) {
    return compile_test(operation(mirrored(formula.op), formula.type, {formula.operands[1], formula.operands[0]}));
  }
  if (std::optional<Test> test = fused(formula)) return std::move(*test);
  const bool wanted = !formula.negated;
  switch (formula.op) {
    case Op::equal:
      return binary(formula, [](Value a, Value b) { return base::equal(a, b); });
    case Op::unequal:
      return binary(formula, [](Value a, Value b) { return !base::equal(a, b); });
    case Op::less:
      return ordering<std::less<>>(formula);
    case Op::less_equal:
      return ordering<std::less_equal<>>(formula);
    case Op::greater:
      return ordering<std::greater<>>(formula);
    case Op::greater_equal:
      return ordering<std::greater_equal<>>(formula);
    case Op::starts_with:
      return binary(formula, [wanted](Value a, Value b) { return text(a).starts_with(text(b)) == wanted; });
    case Op::ends_with:
      return binary(formula, [wanted](Value a, Value b) { return text(a).ends_with(text(b)) == wanted; });
    case Op::contains:
      return binary(formula,
                    [wanted](Value a, Value b) { return (text(a).find(text(b)) != std::string_view::npos) == wanted; });
    case Op::is_true:
      return
          [wanted, flag = Term{formula.operands[0]}](const Scope& scope) { return base::equal(flag(scope), wanted); };
    case Op::missing:
      return [wanted, term = Term{formula.operands[0]}](const Scope& scope) { return term(scope).missing() == wanted; };
    case Op::one_of:
      return one_of(formula);
    case Op::matches:
      return matches(formula);
    case Op::inside:
      return inside(formula);
    case Op::call:
      return call(formula);
    case Op::block:
      return block(formula);
    case Op::timed:
      return compile_timed(formula);
    default:
      return connective(formula);
  }
}

}  // namespace infuse::expr
