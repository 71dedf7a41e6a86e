#include "language/builtins.hpp"

#include <algorithm>
#include <array>
#include <cassert>

#include "base/values.hpp"

namespace infuse::language {
namespace {

constexpr std::string_view alike = "two numbers, or two values of one type";
constexpr std::string_view ordered = "two numbers, texts, times or durations";

constexpr std::string_view mixable = "numbers, or values of one type";
constexpr std::string_view in_zone = "a time, and perhaps a zone";
constexpr std::size_t any_number = SIZE_MAX;

constexpr Builtin table[]{
    {"+", Op::add, 2, "two numbers, or a duration and a time or duration"},
    {"-", Op::subtract, 2, "two numbers, times or durations, or a time and a duration"},
    {"-", Op::negate, 1, "a number or a duration"},
    {"*", Op::multiply, 2, "two numbers, or a duration and a number"},
    {"/", Op::divide, 2, "two numbers, or a duration and a number or duration"},
    {"%", Op::remainder, 2, "two numbers"},
    {"==", Op::equal, 2, alike},
    {"!=", Op::unequal, 2, alike},
    {"<", Op::less, 2, ordered},
    {"<=", Op::less_equal, 2, ordered},
    {">", Op::greater, 2, ordered},
    {">=", Op::greater_equal, 2, ordered},
    {"in", Op::one_of, 2, "a value and a list of such values"},
    {"abs", Op::abs, 1, "a number or a duration"},
    {"min", Op::min, 2, ordered, any_number},
    {"max", Op::max, 2, ordered, any_number},
    {"sqrt", Op::sqrt, 1, "a number"},
    {"floor", Op::floor, 1, "a number"},
    {"ceil", Op::ceil, 1, "a number"},
    {"round", Op::round, 1, "a number"},
    {"log", Op::log, 1, "a number"},
    {"exp", Op::exp, 1, "a number"},
    {"pow", Op::pow, 2, "two numbers"},
    {"sin", Op::sin, 1, "a number"},
    {"cos", Op::cos, 1, "a number"},
    {"atan2", Op::atan2, 2, "two numbers"},
    {"time", Op::constant, 1, "a text"},
    {"year", Op::year, 1, in_zone, 1},
    {"month", Op::month, 1, in_zone, 1},
    {"day", Op::day, 1, in_zone, 1},
    {"hour", Op::hour, 1, in_zone, 1},
    {"minute", Op::minute, 1, in_zone, 1},
    {"weekday", Op::weekday, 1, in_zone, 1},
    {"if", Op::choice, 3, mixable, any_number},
    {"coalesce", Op::coalesce, 2, mixable, any_number},
    {"previous", Op::previous, 1, "a value"},
    {"lower", Op::lower, 1, "a text"},
    {"length", Op::length, 1, "a text"},
    {"slice", Op::slice, 3, "a text and two ints"},
    {"seconds", Op::seconds, 1, "a duration"},
    {"distance", Op::distance, 4, "four numbers"},
    {"meters", Op::meters, 4, "four numbers"},
    {"missing", Op::missing, 1, "a value"},
    {"starts_with", Op::starts_with, 2, "two texts"},
    {"ends_with", Op::ends_with, 2, "two texts"},
    {"contains", Op::contains, 2, "two texts"},
    {"matches", Op::matches, 2, "a text and a pattern"},
    {"inside", Op::inside, 3, "two numbers and a list of at least three (x, y) corners"},
};

constexpr std::string_view amounts = "numbers or durations";
constexpr std::string_view orderable_values = "numbers, texts, times or durations";

constexpr AggregateInfo aggregate_table[]{
    {"count", Aggregate::count},
    {"count_distinct", Aggregate::count_distinct},
    {"sum", Aggregate::sum, amounts},
    {"avg", Aggregate::avg, amounts},
    {"stddev", Aggregate::stddev, amounts},
    {"min", Aggregate::min, orderable_values},
    {"max", Aggregate::max, orderable_values},
    {"median", Aggregate::median, amounts},
    {"quantile", Aggregate::quantile, amounts},
    {"first", Aggregate::first},
    {"last", Aggregate::last},
    {"mad", Aggregate::mad, amounts},
    {"slope", Aggregate::slope, "numbers"},
};

constexpr SeriesFunction series_table[]{
    {"before", Op::before, "", "a value", "before(x)"},
    {"latest", Op::latest, "", "a value", "latest(x)"},
    {"step", Op::step, "", "a number, a time or a duration", "step(x)"},
    {"rate", Op::rate, "", "a number", "rate(x)"},
    {"run", Op::run, "", "a value", "run(x)"},
    {"held", Op::held, "", "a formula", "held(x > 30)"},
    {"since", Op::since, "", "a formula", "since(x > 30)"},
    {"increase", Op::increase, "over", "a number or a duration", "increase(x over 1h)"},
    {"time_avg", Op::time_avg, "over", "a number", "time_avg(x over 1h)"},
    {"next", Op::next, "within", "a value", "next(x within 1h)"},
};

using base::is_number;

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
  if (is_calendar(op)) return given(operands[0] == Type::time, Type::integer);
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
      return numbers ? common : time_arithmetic(op, operands[0], operands[1]);
    case Op::divide:
      return numbers ? Type::real : time_arithmetic(op, operands[0], operands[1]);
    case Op::remainder:
      return numbers ? common : std::nullopt;
    case Op::negate:
    case Op::abs:
      return given(numbers || common == Type::duration, operands[0]);
    case Op::min:
    case Op::max:
      return orderable ? common : std::nullopt;
    case Op::choice:
    case Op::coalesce:
      return common;
    case Op::sqrt:
    case Op::log:
    case Op::exp:
    case Op::pow:
    case Op::sin:
    case Op::cos:
    case Op::atan2:
    case Op::distance:
    case Op::meters:
      return given(numbers, Type::real);
    case Op::floor:
    case Op::ceil:
    case Op::round:
      return given(numbers, Type::integer);
    case Op::length:
      return given(common == Type::text, Type::integer);
    case Op::lower:
      return given(common == Type::text, Type::text);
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
    case Op::matches:
      return given(common == Type::text, Type::boolean);
    case Op::inside:
      return given(numbers, Type::boolean);
    default:
      // Every other operation needs a case of its own above.
      assert(op == Op::less || op == Op::less_equal || op == Op::greater || op == Op::greater_equal);
      return given(orderable, Type::boolean);
  }
}

std::span<const SeriesFunction> series_functions() { return series_table; }

const SeriesFunction* find_series_function(std::string_view name) {
  const SeriesFunction* found = std::ranges::find(series_table, name, &SeriesFunction::name);
  return found == std::end(series_table) ? nullptr : found;
}

const SeriesFunction* find_series_function(Op op) {
  const SeriesFunction* found = std::ranges::find(series_table, op, &SeriesFunction::op);
  return found == std::end(series_table) ? nullptr : found;
}

std::optional<Type> series_type(Op op, Type argument) {
  switch (op) {
    case Op::step:
      return result_type(Op::subtract, std::array{argument, argument});
    case Op::rate:
    case Op::time_avg:
      return given(is_number(argument), Type::real);
    case Op::run:
      return Type::integer;
    case Op::held:
    case Op::since:
      return given(argument == Type::boolean, Type::duration);
    case Op::increase:
      return result_type(Aggregate::sum, argument);
    default:
      assert(op == Op::before || op == Op::latest || op == Op::next);
      return argument;
  }
}

std::span<const AggregateInfo> aggregates() { return aggregate_table; }

const AggregateInfo* find_aggregate(std::string_view name) {
  const AggregateInfo* found = std::ranges::find(aggregate_table, name, &AggregateInfo::name);
  return found == std::end(aggregate_table) ? nullptr : found;
}

std::optional<Type> result_type(Aggregate kind, Type values) {
  switch (kind) {
    case Aggregate::count:
    case Aggregate::count_distinct:
      return Type::integer;
    case Aggregate::first:
    case Aggregate::last:
      return values;
    case Aggregate::min:
    case Aggregate::max:
      return given(values != Type::boolean, values);
    case Aggregate::slope:
      return given(is_number(values), Type::real);
    default:
      return values == Type::duration ? values : given(is_number(values), kind == Aggregate::sum ? values : Type::real);
  }
}

}  // namespace infuse::language
