#include "expr/ranges.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/geometry.hpp"
#include "base/values.hpp"

namespace infuse::expr {
namespace {

using language::Op;

constexpr Range everything{-greatest, greatest};

Range add(Range a, Range b) { return Range::rounded(a.low + b.low, a.high + b.high); }
Range negate(Range a) { return {-a.high, -a.low}; }
Range subtract(Range a, Range b) { return add(a, negate(b)); }
Range absolute(Range a) { return {std::max(std::max(a.low, -a.high), 0.0), std::max(-a.low, a.high)}; }
Range lesser(Range a, Range b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }
Range greater(Range a, Range b) { return {std::max(a.low, b.low), std::max(a.high, b.high)}; }
Range root(Range a) { return {std::sqrt(std::max(a.low, 0.0)), std::sqrt(std::max(a.high, 0.0))}; }
Range floor(Range a) { return {std::floor(a.low), std::floor(a.high)}; }
Range seconds(Range a) { return {a.low / 1e6, a.high / 1e6}; }

Range hull(double a, double b, double c, double d) {
  return Range::rounded(std::min(std::min(a, b), std::min(c, d)), std::max(std::max(a, b), std::max(c, d)));
}

Range multiply(Range a, Range b) { return hull(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high); }

Range divide(Range a, Range b) {
  if (!(std::min(b.low, b.high) > 0 || std::max(b.low, b.high) < 0)) return everything;
  return hull(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
}

Range apart(Range a, Range b) { return absolute({a.low - b.high, a.high - b.low}); }

Range distance(Range x1, Range y1, Range x2, Range y2) {
  const Range x = apart(x1, x2), y = apart(y1, y2);
  return {std::min(std::sqrt(x.low * x.low + y.low * y.low), greatest),
          std::min(std::sqrt(x.high * x.high + y.high * y.high), greatest)};
}

/// Each factor of the haversine formula is monotonic, on the globe's own coordinates.
Range meters(Range x1, Range y1, Range x2, Range y2) {
  const Range east = apart(x1, x2), north = apart(y1, y2), a = absolute(y1), b = absolute(y2);
  if (!(east.low <= east.high && north.low <= north.high && east.high <= 360 && a.high <= 90 && b.high <= 90))
    return {0, greatest};
  const auto arc = [](double latitudes, double longitudes, double one, double other) {
    const double up = std::sin(base::radians(latitudes) / 2), along = std::sin(base::radians(longitudes) / 2);
    const double haversine = up * up + std::cos(base::radians(one)) * std::cos(base::radians(other)) * along * along;
    return 2 * base::earth_radius_meters * std::asin(std::sqrt(std::clamp(haversine, 0.0, 1.0)));
  };
  constexpr double rounding = 1;  // near the antipodes the formula is good to a few decimetres
  return {arc(north.low, std::min(east.low, 360 - east.high), a.high, b.high) - rounding,
          arc(north.high, std::clamp(180.0, east.low, east.high), a.low, b.low) + rounding};
}

template <typename... Parameters>
[[gnu::always_inline]] inline void for_each_lane(Range (*function)(Parameters...), const Ranges* const* operands,
                                                 Ranges& result) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) __attribute__((always_inline)) {
    Ranges own;  // which no operand can overlap, so the loop is vectorised
    for (std::size_t lane = 0; lane < lanes; ++lane) own.set(lane, function((*operands[Index])[lane]...));
    result = own;
  }
  (std::index_sequence_for<Parameters...>{});
}

std::uint32_t lanes_where(const Ranges& left, const Ranges& right, const auto& may_hold) {
  std::uint32_t found = 0;
  for (std::size_t lane = 0; lane < lanes; ++lane) found |= std::uint32_t{may_hold(left[lane], right[lane])} << lane;
  return found;
}

}  // namespace

Range Range::of(Value number) {
  if (number.missing()) return {};
  const double real = base::number(number);
  return base::is_real(number) ? Range{real, real} : rounded(real, real);
}

bool can_enclose(Op op) {
  constexpr std::array known{Op::add, Op::subtract, Op::multiply, Op::divide,  Op::negate,   Op::abs,   Op::min,
                             Op::max, Op::sqrt,     Op::floor,    Op::seconds, Op::distance, Op::meters};
  return std::ranges::count(known, op) > 0;
}

void enclose(Op op, const Ranges* const* operands, Ranges& result) {
  switch (op) {
    case Op::add:
      return for_each_lane(add, operands, result);
    case Op::subtract:
      return for_each_lane(subtract, operands, result);
    case Op::multiply:
      return for_each_lane(multiply, operands, result);
    case Op::divide:
      return for_each_lane(divide, operands, result);
    case Op::negate:
      return for_each_lane(negate, operands, result);
    case Op::abs:
      return for_each_lane(absolute, operands, result);
    case Op::min:
      return for_each_lane(lesser, operands, result);
    case Op::max:
      return for_each_lane(greater, operands, result);
    case Op::sqrt:
      return for_each_lane(root, operands, result);
    case Op::floor:
      return for_each_lane(floor, operands, result);
    case Op::seconds:
      return for_each_lane(seconds, operands, result);
    case Op::distance:
      return for_each_lane(distance, operands, result);
    default:
      assert(op == Op::meters);
      return for_each_lane(meters, operands, result);
  }
}

std::uint32_t may_compare(Op op, const Ranges& left, const Ranges& right) {
  switch (op) {
    case Op::less:
      return lanes_where(left, right, [](Range a, Range b) { return a.low < b.high; });
    case Op::less_equal:
      return lanes_where(left, right, [](Range a, Range b) { return a.low <= b.high; });
    case Op::equal:
      return may_compare(Op::less_equal, left, right) & may_compare(Op::greater_equal, left, right);
    case Op::unequal:
      return may_compare(Op::less, left, right) | may_compare(Op::greater, left, right);
    default:
      return may_compare(mirrored(op), right, left);
  }
}

}  // namespace infuse::expr
