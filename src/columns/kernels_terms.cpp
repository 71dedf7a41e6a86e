#include <cmath>

#include "base/geometry.hpp"
#include "columns/kernels.hpp"
#include "expr/term.hpp"

namespace infuse::columns {
namespace {

using base::Column;
using language::Expr;
using language::Op;

/// Ints, bools, times and durations are all held alike.
Type kind_of(Type type) { return type == Type::real || type == Type::text ? type : Type::integer; }

/// An infinity becomes NaN, with no branch. Subtracting keeps the sign of a zero.
double finite_or_missing(double real) { return real - (real - real); }  // NOLINT(misc-redundant-expression)

}  // namespace

const Column& Kernels::input(const Expr& input) {
  if (const auto known = known_terms_.find(input); known != known_terms_.end()) return *known->second;
  return *known_terms_.emplace(input, &find_input_(input)).first->second;
}

/// Whether the term's values are reals, texts or whole numbers. It gives nothing if that differs from row to row, as
/// for the `min` of an int and a real.
std::optional<Type> Kernels::held_type(const Expr& term) {
  if (is_input(term)) return kind_of(input(term).type());
  std::vector<std::optional<Type>> kinds;
  for (const Expr& operand : term.operands) {
    if (!operand.is_formula()) kinds.push_back(held_type(operand));
  }

  switch (term.op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::remainder:
      return kinds[0] == Type::real || kinds[1] == Type::real ? Type::real
             : kinds[0] && kinds[1]                           ? kinds[0]
                                                              : std::nullopt;
    case Op::divide:
      return Type::real;
    case Op::negate:
    case Op::abs:
    case Op::min:
    case Op::max:
    case Op::choice:
    case Op::coalesce:
      return std::ranges::count(kinds, kinds[0]) == std::ssize(kinds) ? kinds[0] : std::nullopt;
    default:
      return kind_of(term.type);
  }
}

/// It is null where `held_type` gives nothing.
const Column* Kernels::held(const Expr& term) {
  if (is_input(term)) return &input(term);
  if (const auto known = known_terms_.find(term); known != known_terms_.end()) return known->second;
  const std::optional<Type> type = held_type(term);
  const Column* column = type ? term_by_loop(term, *type) : nullptr;
  if (type && column == nullptr) column = &term_by_row(term, *type);
  known_terms_.emplace(term, column);
  return column;
}

const Column& Kernels::term(const Expr& term, Type type) {
  const std::optional<Type> kind = held_type(term);
  if (kind && type == Type::real) return as_reals(term);

  // A time that is worked out may lie outside the calendar.
  const bool needs_conversion = kind != kind_of(type) || (type == Type::time && term.op != Op::field);
  return needs_conversion ? term_by_row(term, type) : *held(term);
}

const Column& Kernels::constant(Value value, Type type) {
  Column& column = new_column(type);
  for (std::size_t row = 0; row < most_rows_; ++row) column.set(static_cast<std::ptrdiff_t>(row), value);
  return column;
}

/// The term must have a `held_type`.
const Column& Kernels::as_reals(const Expr& term) {
  const Column& from = *held(term);
  if (from.is_real()) return from;
  if (const auto known = known_as_reals_.find(term); known != known_as_reals_.end()) return *known->second;
  if (is_constant(term)) return *(known_as_reals_[term] = &constant(from.at(0), Type::real));

  Column& to = new_column(Type::real);
  add_vectorized([&from, &to](std::size_t rows) {
    const std::int64_t* const wholes = from.wholes();
    const std::uint8_t* const known = from.known();
    double* __restrict const reals = to.reals();
    for (std::size_t row = 0; row < rows; ++row)
      reals[row] = base::missing_unless(known[row] != 0, static_cast<double>(wholes[row]));
  });
  known_as_reals_[term] = &to;
  return to;
}

template <typename Function, typename... Operands>
const Column& Kernels::map_reals(Function function, const Operands&... operands) {
  Column& result = new_column(Type::real);
  add_vectorized([function, &result, &operands...](std::size_t rows) {
    const auto loop = [function, rows](double* __restrict to, const auto*... from) {
      for (std::size_t row = 0; row < rows; ++row) to[row] = function(from[row]...);
    };
    loop(result.reals(), operands.reals()...);
  });
  return result;
}

/// `function(a, b, &result)` returns whether it overflowed.
template <typename Function>
const Column& Kernels::map_wholes(Function function, const Column& a, const Column& b) {
  Column& result = new_column(Type::integer);
  add_vectorized([function, &result, &a, &b](std::size_t rows) {
    const std::int64_t* const left = a.wholes();
    const std::int64_t* const right = b.wholes();
    const std::uint8_t* const left_known = a.known();
    const std::uint8_t* const right_known = b.known();
    std::int64_t* __restrict const wholes = result.wholes();
    std::uint8_t* __restrict const known = result.known();
    for (std::size_t row = 0; row < rows; ++row) {
      const bool has_overflowed = function(left[row], right[row], &wholes[row]);
      known[row] = left_known[row] & right_known[row] & static_cast<std::uint8_t>(!has_overflowed);
    }
  });
  return result;
}

/// It is null if the term has no loop of its own.
const Column* Kernels::term_by_loop(const Expr& term, Type type) {
  if (is_constant(term)) return &constant(expr::Term{term}.constant(), type);
  const auto is_number = [this](const Expr& operand) {
    return !operand.is_formula() && held_type(operand).value_or(Type::text) != Type::text;
  };
  if (!std::ranges::all_of(term.operands, is_number)) return nullptr;
  return type == Type::real ? real_arithmetic(term) : whole_arithmetic(term);
}

const Column* Kernels::real_arithmetic(const Expr& term) {
  const auto operand = [&](std::size_t place) -> const Column& { return as_reals(term.operands[place]); };
  const auto binary = [&](auto function) {
    return &map_reals([function](double a, double b) { return finite_or_missing(function(a, b)); }, operand(0),
                      operand(1));
  };

  switch (term.op) {
    case Op::add:
      return binary(std::plus{});
    case Op::subtract:
      return binary(std::minus{});
    case Op::multiply:
      return binary(std::multiplies{});
    case Op::divide:
      return binary(std::divides{});
    case Op::as_real:
      return &operand(0);
    case Op::negate:
      return &map_reals(std::negate{}, operand(0));
    case Op::abs:
      return &map_reals([](double a) { return std::abs(a); }, operand(0));
    case Op::seconds:
      return &map_reals([](double microseconds) { return microseconds / 1e6; }, operand(0));
    case Op::distance: {
      const auto distance = [](double x1, double y1, double x2, double y2) {
        return finite_or_missing(base::distance({x1, y1}, {x2, y2}));
      };
      return &map_reals(distance, operand(0), operand(1), operand(2), operand(3));
    }
    default:
      return nullptr;
  }
}

const Column* Kernels::whole_arithmetic(const Expr& term) {
  using Whole = std::int64_t;
  const auto apply = [&](auto function) {
    return &map_wholes(function, *held(term.operands.front()), *held(term.operands.back()));
  };

  // Unlike the compiler's own tests for overflow, these have vector forms.
  switch (term.op) {
    case Op::add:
      return apply([](Whole a, Whole b, Whole* result) {
        *result = static_cast<Whole>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
        return ((a ^ *result) & (b ^ *result)) < 0;
      });
    case Op::subtract:
      return apply([](Whole a, Whole b, Whole* result) {
        *result = static_cast<Whole>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
        return ((a ^ b) & (a ^ *result)) < 0;
      });
    case Op::multiply:
      return apply([](Whole a, Whole b, Whole* result) { return __builtin_mul_overflow(a, b, result); });
    case Op::abs:
      return apply([](Whole a, Whole /*same*/, Whole* result) {
        *result = static_cast<Whole>(static_cast<std::uint64_t>(a ^ a >> 63) - static_cast<std::uint64_t>(a >> 63));
        return *result < 0;
      });
    default:
      return nullptr;
  }
}

}  // namespace infuse::columns
