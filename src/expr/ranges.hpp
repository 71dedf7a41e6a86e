// Interval arithmetic, on sixteen intervals at a time.
//
// Invariant: a result holds every value that the operation gives on values of its operands, as the rule language
// computes it. Rounding never reverses an order, so doing the same operation on the ends is enough, but for ints past
// 2^53, which the language keeps exact. Ends stay finite, since a result that is not is missing. A missing value passes
// no comparison, so it does not matter what becomes of its empty interval.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "language/expr.hpp"

namespace infuse::expr {

constexpr std::size_t lanes = 16;
constexpr double greatest = std::numeric_limits<double>::max();

/// Empty by default.
struct Range {
  double low = greatest;
  double high = -greatest;

  /// It widens ends that were rounded from exact ints, or that overflowed.
  static Range rounded(double low, double high) {
    const auto slack = [](double end) { return std::abs(end) >= 0x1p53 ? std::abs(end) * 0x1p-51 : 0; };
    low = std::min(low, greatest);
    high = std::max(high, -greatest);
    return {std::max(low - slack(low), -greatest), std::min(high + slack(high), greatest)};
  }

  static Range of(Value number);

  [[nodiscard]] double extent() const { return std::max(high - low, 0.0); }
  [[nodiscard]] Range with(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
  bool operator==(const Range&) const = default;
};

struct Ranges {
  std::array<double, lanes> low;
  std::array<double, lanes> high;

  Range operator[](std::size_t lane) const { return {low[lane], high[lane]}; }
  void set(std::size_t lane, Range range) { low[lane] = range.low, high[lane] = range.high; }
  void fill(Range range) { low.fill(range.low), high.fill(range.high); }
};

/// Whether `enclose` knows the operation.
bool can_enclose(language::Op op);

/// `operands` has as many as the operation takes; `min` and `max` take two.
void enclose(language::Op op, const Ranges* const* operands, Ranges& result);

/// A bit for each lane in which the comparison holds of some pair of values.
std::uint32_t may_compare(language::Op op, const Ranges& left, const Ranges& right);

}  // namespace infuse::expr
