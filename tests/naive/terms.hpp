// Terms and tests, each as its text and its meaning, straight from the manual.
#pragma once

#include <absl/numeric/int128.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "naive/scenario.hpp"

namespace naive {

using Wide = absl::int128;

inline bool is_missing(const Cell& cell) { return cell.index() == 0; }
inline double real(const Cell& cell) {
  return cell.index() == 1 ? static_cast<double>(std::get<std::int64_t>(cell)) : std::get<double>(cell);
}
/// Counts the results that were too large, which make a test unknown but put no key in doubt.
inline thread_local std::size_t overflows = 0;

inline Cell checked(double number) {
  overflows += std::isinf(number) ? 1 : 0;
  return std::isfinite(number) ? Cell{number} : Cell{};
}
inline Cell checked(Wide number) {
  overflows += number == static_cast<std::int64_t>(number) ? 0 : 1;
  return number == static_cast<std::int64_t>(number) ? Cell{static_cast<std::int64_t>(number)} : Cell{};
}

inline std::partial_ordering order(const Cell& a, const Cell& b) {
  if (a.index() == b.index()) return a <=> b;
  if (real(a) != real(b)) return real(a) <=> real(b);

  // The int may only have been rounded to the real, which is then whole too.
  const auto whole = [](const Cell& cell) {
    return cell.index() == 1 ? Wide{std::get<std::int64_t>(cell)} : Wide{std::get<double>(cell)};
  };
  return static_cast<std::int64_t>(whole(a) - whole(b)) <=> 0;
}

inline Term literal(std::string text, const Cell& cell) {
  return {std::move(text), [cell](const Rows&) { return cell; }};
}

/// `text` has a {} for each operand. The result is missing if one of them is.
template <typename Function, typename... Terms>
Term apply(const std::string& text, Function function, const Terms&... terms) {
  return {fmt::format(fmt::runtime(text), terms.text...), [=](const Rows& rows) {
            return [&](const auto&... cells) -> Cell {
              return (is_missing(cells) || ...) ? Cell{} : function(cells...);
            }(terms.value(rows)...);
          }};
}

template <typename Operator>
Term arithmetic(const char* sign, Operator op, const Term& left, const Term& right) {
  const auto meaning = [op](const Cell& a, const Cell& b) {
    if (a.index() == 2 || b.index() == 2) return checked(op(real(a), real(b)));
    return checked(op(Wide{std::get<std::int64_t>(a)}, Wide{std::get<std::int64_t>(b)}));
  };
  return apply(fmt::format("({{}} {} {{}})", sign), meaning, left, right);
}

inline Term operator+(const Term& a, const Term& b) { return arithmetic("+", std::plus{}, a, b); }
inline Term operator-(const Term& a, const Term& b) { return arithmetic("-", std::minus{}, a, b); }
inline Term operator*(const Term& a, const Term& b) { return arithmetic("*", std::multiplies{}, a, b); }
inline Term operator/(const Term& left, const Term& right) {
  return apply(
      "({} / {})", [](const Cell& a, const Cell& b) { return real(b) == 0 ? Cell{} : checked(real(a) / real(b)); },
      left, right);
}

inline Term abs(const Term& term) {
  const auto meaning = [](const Cell& a) {
    return a.index() == 2 ? Cell{std::abs(real(a))} : checked(Wide{std::get<std::int64_t>(a)} * (real(a) < 0 ? -1 : 1));
  };
  return apply("abs({})", meaning, term);
}

inline Term lesser(const Term& left, const Term& right) {
  return apply(
      "min({}, {})", [](const Cell& a, const Cell& b) { return order(b, a) < 0 ? b : a; }, left, right);
}

inline Term floor(const Term& term) {
  const auto meaning = [](const Cell& a) {
    return a.index() == 1 ? a : std::abs(real(a)) > 1e30 ? Cell{} : checked(static_cast<Wide>(std::floor(real(a))));
  };
  return apply("floor({})", meaning, term);
}

inline Term sqrt(const Term& term) {
  return apply(
      "sqrt({})", [](const Cell& a) { return checked(std::sqrt(real(a))); }, term);
}

inline Term seconds(const Term& term) {
  return apply(
      "seconds({})", [](const Cell& a) { return Cell{real(a) / 1e6}; }, term);
}

inline Cell distance(const Cell& x1, const Cell& y1, const Cell& x2, const Cell& y2) {
  const double dx = real(x1) - real(x2), dy = real(y1) - real(y2);
  return checked(std::sqrt(dx * dx + dy * dy));
}

inline Cell meters(const Cell& lon1, const Cell& lat1, const Cell& lon2, const Cell& lat2) {
  constexpr double radians = std::numbers::pi / 180;
  const double p1 = real(lat1) * radians, p2 = real(lat2) * radians;
  const double north = std::sin((p2 - p1) / 2), east = std::sin((real(lon2) - real(lon1)) * radians / 2);
  const double h = north * north + std::cos(p1) * std::cos(p2) * (east * east);
  return checked(2 * 6'371'008.8 * std::asin(std::sqrt(std::clamp(h, 0.0, 1.0))));
}

inline Formula compare(const Term& left, const std::string& sign, const Term& right) {
  const bool less = sign[0] == '<' || sign == "!=", greater = sign[0] == '>' || sign == "!=";
  const bool equal = sign.back() == '=' && sign != "!=";
  return {.text = fmt::format("{} {} {}", left.text, sign, right.text),
          .test = [=](const Rows& rows) -> std::optional<bool> {
            const Cell a = left.value(rows), b = right.value(rows);
            if (is_missing(a) || is_missing(b)) return std::nullopt;
            return order(a, b) < 0 ? less : order(a, b) > 0 ? greater : equal;
          }};
}

inline Formula is_missing(const Term& term) {
  return {.text = fmt::format("missing({})", term.text),
          .test = [term](const Rows& rows) { return is_missing(term.value(rows)); }};
}

inline Formula connect(Formula::Kind kind, const char* word, Formula left, Formula right) {
  std::string text = fmt::format("({}) {} ({})", left.text, word, right.text);
  return {.kind = kind, .text = std::move(text), .parts = {std::move(left), std::move(right)}};
}

inline Formula both(Formula a, Formula b) {
  return connect(Formula::Kind::conjunction, "and", std::move(a), std::move(b));
}
inline Formula either(Formula a, Formula b) {
  return connect(Formula::Kind::disjunction, "or", std::move(a), std::move(b));
}
inline Formula implies(Formula a, Formula b) {
  return connect(Formula::Kind::implication, "implies", std::move(a), std::move(b));
}
inline Formula negated(Formula a) {
  std::string text = fmt::format("not ({})", a.text);
  return {.kind = Formula::Kind::negation, .text = std::move(text), .parts = {std::move(a)}};
}

}  // namespace naive
