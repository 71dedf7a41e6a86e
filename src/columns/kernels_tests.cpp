#include <algorithm>
#include <cmath>

#include "base/polygon.hpp"
#include "columns/kernels.hpp"
#include "expr/term.hpp"

namespace infuse::columns {
namespace {

using base::Column;
using language::Expr;
using language::Op;

/// Unlike `!=`, it is false for a missing real.
struct Differs {
  bool operator()(double a, double b) const {
    return static_cast<bool>(static_cast<int>(a < b) | static_cast<int>(a > b));
  }
  bool operator()(std::int64_t a, std::int64_t b) const { return a != b; }
  bool operator()(std::string_view a, std::string_view b) const { return !base::equal(a, b); }
};

bool is_constant_number(const Expr& term, std::int64_t number) {
  return term.op == Op::constant && base::equal(term.value(), number);
}

/// A constraint that finds doubts asks whether a formula is known to hold as `if(formula, 1, 0) == 1`. For that, this
/// gives the formula.
const Expr* asked_to_hold(const Expr& test) {
  const Expr& choice = test.operands[0];
  const bool has_that_form = choice.op == Op::choice && choice.operands.size() == 3 &&
                             is_constant_number(choice.operands[1], 1) && is_constant_number(choice.operands[2], 0) &&
                             is_constant_number(test.operands[1], 1);
  return has_that_form ? &choice.operands.front() : nullptr;
}

/// Whether comparing it as a real changes nothing.
bool is_exact_as_real(const Expr& term) {
  if (!is_constant(term)) return false;
  const Value value = expr::Term{term}.constant();
  return base::equal(value, base::number(value));
}

}  // namespace

/// `make_test()` reads what a batch needs, and gives the test of one row.
template <typename MakeTest>
const Truths& Kernels::test_each(MakeTest make_test) {
  Truths& result = new_truths();
  add_vectorized([make_test, &result](std::size_t rows) {
    const auto loop = [rows](std::uint8_t* __restrict truths, const auto& test) {
      for (std::size_t row = 0; row < rows; ++row) truths[row] = static_cast<std::uint8_t>(test(row));
    };
    loop(result.data(), make_test());
  });
  return result;
}

const Truths& Kernels::test(const Expr& formula) {
  if (const auto known = known_tests_.find(formula); known != known_tests_.end()) return *known->second;
  const Truths* const by_loop = test_by_loop(formula);
  const Truths& truths = by_loop != nullptr ? *by_loop : test_by_row(formula, nullptr);
  known_tests_.emplace(formula, &truths);
  return truths;
}

const Truths& Kernels::both(const Truths& a, const Truths& b) {
  if (&a == always_ || &a == &b) return b;
  if (&b == always_) return a;
  const Truths*& known = known_conjunctions_[{&a, &b}];
  if (known == nullptr)
    known = &test_each([&a, &b] { return [x = a.data(), y = b.data()](std::size_t row) { return x[row] & y[row]; }; });
  return *known;
}

const Truths& Kernels::either(const Truths& a, const Truths& b) {
  if (&a == &b) return a;
  return test_each([&a, &b] { return [x = a.data(), y = b.data()](std::size_t row) { return x[row] | y[row]; }; });
}

/// It is null if the formula has no loop of its own.
const Truths* Kernels::test_by_loop(const Expr& formula) {
  if (const auto known = known_tests_.find(formula); known != known_tests_.end()) return known->second;
  const Truths* result = nullptr;
  if (formula.is_connective() && !formula.negated) result = &connective(formula);
  if (formula.is_comparison()) result = comparison(formula);
  if (formula.op == Op::inside) result = inside(formula);

  const Column* const operand =
      formula.op == Op::missing || formula.op == Op::is_true ? held(formula.operands[0]) : nullptr;
  const bool wanted = !formula.negated;
  if (operand != nullptr && formula.op == Op::is_true) {
    result = &test_each([operand, wanted] {
      return [known = operand->known(), bools = operand->wholes(), wanted](std::size_t row) {
        return known[row] & static_cast<int>((bools[row] != 0) == wanted);
      };
    });
  } else if (operand != nullptr && operand->is_real()) {
    result = &test_each([operand, wanted] {
      return [reals = operand->reals(), wanted](std::size_t row) { return std::isnan(reals[row]) == wanted; };
    });
  } else if (operand != nullptr) {
    result = &test_each([operand, flip = static_cast<int>(wanted)] {
      return [known = operand->known(), flip](std::size_t row) { return known[row] ^ flip; };
    });
  }

  if (result != nullptr) known_tests_.emplace(formula, result);
  return result;
}

const Truths& Kernels::connective(const Expr& formula) {
  if (formula.operands.empty()) {
    Truths& fixed = new_truths();
    std::ranges::fill(fixed, formula.op == Op::all ? 1 : 0);
    if (formula.op == Op::all) always_ = &fixed;
    return fixed;
  }

  const Truths* result = nullptr;
  std::vector<const Expr*> slow_parts;
  for (const Expr& part : formula.operands) {
    const Truths* const own = formula.op == Op::all ? test_by_loop(part) : &test(part);
    if (own == nullptr) {
      slow_parts.push_back(&part);
    } else {
      result = result == nullptr ? own : formula.op == Op::all ? &both(*result, *own) : &either(*result, *own);
    }
  }

  // The slow parts of a conjunction need only see the rows that the others have left.
  for (const Expr* part : slow_parts) result = &test_by_row(*part, result);
  return *result;
}

template <typename Compare>
const Truths& Kernels::compare(const Column& a, const Column& b) {
  if (a.is_real())
    return test_each(
        [&a, &b] { return [x = a.reals(), y = b.reals()](std::size_t row) { return Compare{}(x[row], y[row]); }; });

  if (a.is_text()) {
    return test_each([&a, &b] {
      return [&a, &b, x = a.texts(), y = b.texts()](std::size_t row) {
        return (a.known()[row] & b.known()[row]) != 0 && Compare{}(x[row], y[row]);
      };
    });
  }
  return test_each([&a, &b] {
    return [x = a.wholes(), y = b.wholes(), has_x = a.known(), has_y = b.known()](std::size_t row) {
      return has_x[row] & has_y[row] & static_cast<int>(Compare{}(x[row], y[row]));
    };
  });
}

const Truths* Kernels::comparison(const Expr& formula) {
  const Expr* const asked = formula.op == Op::equal || formula.op == Op::unequal ? asked_to_hold(formula) : nullptr;
  if (asked != nullptr) {
    const Truths& holds = test(*asked);
    if (formula.op == Op::equal) return &holds;
    return &test_each([&holds] { return [truths = holds.data()](std::size_t row) { return truths[row] ^ 1; }; });
  }

  const Expr& left = formula.operands[0];
  const Expr& right = formula.operands[1];
  const std::optional<Type> left_type = held_type(left);
  const std::optional<Type> right_type = held_type(right);
  if (!left_type || !right_type) return nullptr;
  const bool are_mixed = left_type != right_type;
  if (are_mixed && !is_exact_as_real(left_type == Type::real ? right : left)) return nullptr;
  const Column& a = are_mixed ? as_reals(left) : *held(left);
  const Column& b = are_mixed ? as_reals(right) : *held(right);

  switch (formula.op) {
    case Op::equal:
      return &compare<std::equal_to<>>(a, b);
    case Op::unequal:
      return &compare<Differs>(a, b);
    case Op::less:
      return &compare<std::less<>>(a, b);
    case Op::less_equal:
      return &compare<std::less_equal<>>(a, b);
    case Op::greater:
      return &compare<std::less<>>(b, a);
    default:
      return &compare<std::less_equal<>>(b, a);
  }
}

const Truths* Kernels::inside(const Expr& formula) {
  const std::vector<Expr>& operands = formula.operands;
  if (formula.negated || !held_type(operands[0]) || !held_type(operands[1])) return nullptr;
  std::vector<base::Point> corners;
  for (std::size_t place = 2; place < operands.size(); place += 2) {
    if (!is_constant(operands[place]) || !is_constant(operands[place + 1])) return nullptr;
    const Value x = expr::Term{operands[place]}.constant();
    const Value y = expr::Term{operands[place + 1]}.constant();
    if (x.missing() || y.missing()) return nullptr;
    corners.push_back({base::number(x), base::number(y)});
  }

  const Column& xs = as_reals(operands[0]);
  const Column& ys = as_reals(operands[1]);
  const auto polygon = std::make_shared<const base::Polygon>(std::move(corners));
  const Truths& is_near = test_each([&xs, &ys, polygon] {
    return [x = xs.reals(), y = ys.reals(), box = polygon->surroundings()](std::size_t row) {
      return static_cast<int>(x[row] >= box.low.x) & static_cast<int>(x[row] <= box.high.x) &
             static_cast<int>(y[row] >= box.low.y) & static_cast<int>(y[row] <= box.high.y);
    };
  });

  Truths& result = new_truths();
  add([&xs, &ys, polygon, &is_near, &result](std::size_t rows) {
    std::fill_n(result.data(), rows, 0);
    for_each_true(is_near, rows, [&](std::size_t row) {
      result[row] = polygon->contains({xs.reals()[row], ys.reals()[row]}) ? 1 : 0;
    });
  });
  return &result;
}

}  // namespace infuse::columns
