// Views of a column of one known kind. They have the `at` and `set` of a `Column`, but a loop over them need not ask
// for the column's type or look up its arrays at every row.
#pragma once

#include <cassert>

#include "base/column.hpp"

namespace infuse::base {

template <typename Real>
struct RealCells {
  Real* reals;

  [[nodiscard]] static Type type() { return Type::real; }
  [[nodiscard]] Value at(std::ptrdiff_t row) const { return real_or_missing(reals[row]); }
  void set(std::ptrdiff_t row, Value value) const { reals[row] = as_column_real(value); }
};

template <typename Whole, typename Flag>
struct IntCells {
  Whole* wholes;
  Flag* known;

  [[nodiscard]] static Type type() { return Type::integer; }
  [[nodiscard]] Value at(std::ptrdiff_t row) const { return known[row] != 0 ? Value{wholes[row]} : Value{}; }
  void set(std::ptrdiff_t row, Value value) const {
    known[row] = value.missing() ? 0 : 1;
    wholes[row] = whole(value);
  }
};

/// It is `type`, which the cells hold. For a view of reals, it is a constant that the compiler can use.
Type type_in(const auto& cells, Type type) {
  assert((cells.type() == Type::real) == (type == Type::real));
  return cells.type() == Type::real ? Type::real : type;
}

/// Calls `loop(from, to)` with views of the two columns where both are reals or both are ints, or else with themselves.
void with_cells(const Column& from, Column& to, const auto& loop) {
  if (from.is_real() && to.is_real()) return loop(RealCells<const double>{from.reals()}, RealCells<double>{to.reals()});
  if (from.type() != Type::integer || to.type() != Type::integer) return loop(from, to);
  loop(IntCells<const std::int64_t, const std::uint8_t>{from.wholes(), from.known()},
       IntCells<std::int64_t, std::uint8_t>{to.wholes(), to.known()});
}

}  // namespace infuse::base
