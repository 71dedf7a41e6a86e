#include "language/builtins.hpp"

#include <algorithm>
#include <array>

namespace infuse::language {
namespace {

constexpr std::string_view alike = "two numbers, or two values of one type";
constexpr std::string_view ordered = "two numbers, texts, times or durations";

constexpr Builtin table[]{
    {"+", Op::add, 2, "two numbers, or a duration and a time or duration"},
    {"-", Op::subtract, 2, "two numbers, times or durations, or a time and a duration"},
    {"-", Op::negate, 1, "a number or a duration"},
    {"*", Op::multiply, 2, "two numbers, or a duration and a number"},
    {"/", Op::divide, 2, "two numbers, or a duration and a number or duration"},
    {"%", Op::remainder, 2, "two ints"},
    {"==", Op::equal, 2, alike},
    {"!=", Op::unequal, 2, alike},
    {"<", Op::less, 2, ordered},
    {"<=", Op::less_equal, 2, ordered},
    {">", Op::greater, 2, ordered},
    {">=", Op::greater_equal, 2, ordered},
    {"in", Op::one_of, 2, "a value and a list of such values"},
    {"abs", Op::abs, 1, "a number or a duration"},
    {"min", Op::min, 2, ordered},
    {"max", Op::max, 2, ordered},
    {"sqrt", Op::sqrt, 1, "a number"},
    {"floor", Op::floor, 1, "a number"},
    {"length", Op::length, 1, "a text"},
    {"slice", Op::slice, 3, "a text and two ints"},
    {"seconds", Op::seconds, 1, "a duration"},
    {"distance", Op::distance, 4, "four numbers"},
    {"meters", Op::meters, 4, "four numbers"},
    {"missing", Op::missing, 1, "a value"},
    {"starts_with", Op::starts_with, 2, "two texts"},
    {"ends_with", Op::ends_with, 2, "two texts"},
    {"contains", Op::contains, 2, "two texts"},
    {"inside", Op::inside, 3, "two numbers and a list of at least three (x, y) corners"},
};

bool is_number(Type type) { return type == Type::integer || type == Type::real; }

std::optional<Type> given(bool meaningful, Type type) { return meaningful ? std::optional{type} : std::nullopt; }

/// The type that values of all these types have in common.
std::optional<Type> common_type(std::span<const Type> types) {
  if (std::ranges::count(types, types.front()) == std::ssize(types)) return types.front();
  return given(std::ranges::all_of(types, is_number), Type::real);
}

std::optional<Type> time_arithmetic(Op op, Type left, Type right) {
  const auto are = [&](Type a, Type b) { return left == a && right == b; };
  const bool scaled = left == Type::duration && is_number(right);
  if (op == Op::multiply) return given(scaled || (is_number(left) && right == Type::duration), Type::duration);
  if (op == Op::divide) return scaled ? Type::duration : given(are(Type::duration, Type::duration), Type::real);
  if (right == Type::duration) return given(left == Type::time || left == Type::duration, left);
  if (op == Op::add) return given(are(Type::duration, Type::time), Type::time);
  return given(are(Type::time, Type::time), Type::duration);
}

}  // namespace

std::span<const Builtin> builtins() { return table; }

const Builtin* find_builtin(Op op) {
  const Builtin* found = std::ranges::find(table, op, &Builtin::op);
  return found == std::end(table) ? nullptr : found;
}

std::optional<Type> result_type(Op op, std::span<const Type> operands) {
  const std::optional<Type> common = common_type(operands);
  const bool numbers = common && is_number(*common);
  const bool orderable = common && common != Type::boolean;
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      return numbers ? common : time_arithmetic(op, operands[0], operands[1]);
    case Op::divide:
      return numbers ? Type::real : time_arithmetic(op, operands[0], operands[1]);
    case Op::remainder:
      return given(common == Type::integer, Type::integer);
    case Op::negate:
    case Op::abs:
      return given(numbers || common == Type::duration, operands[0]);
    case Op::min:
    case Op::max:
      return orderable ? common : std::nullopt;
    case Op::sqrt:
    case Op::distance:
    case Op::meters:
      return given(numbers, Type::real);
    case Op::floor:
      return given(numbers, Type::integer);
    case Op::length:
      return given(common == Type::text, Type::integer);
    case Op::slice:
      return given(std::ranges::equal(operands, std::array{Type::text, Type::integer, Type::integer}), Type::text);
    case Op::seconds:
      return given(common == Type::duration, Type::real);
    case Op::equal:
    case Op::unequal:
    case Op::one_of:
    case Op::missing:
      return given(common.has_value(), Type::boolean);
    case Op::starts_with:
    case Op::ends_with:
    case Op::contains:
      return given(common == Type::text, Type::boolean);
    case Op::inside:
      return given(numbers, Type::boolean);
    default:
      return given(orderable, Type::boolean);
  }
}

}  // namespace infuse::language
