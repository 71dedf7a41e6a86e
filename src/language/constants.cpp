#include "language/constants.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/calendar.hpp"
#include "base/values.hpp"
#include "syntax/units.hpp"

#include "syntax/numbers.hpp"
#include "syntax/text.hpp"

namespace infuse::language {
namespace {

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return syntax::parse_all<Number>(text);
}

Value read_as(Type type, std::string_view text) {
  switch (type) {
    case Type::text:
      return text;
    case Type::boolean:
      return text == "true" || text == "false" ? Value{text == "true"} : Value{};
    case Type::time:
      return base::parse_time(std::string{text});
    case Type::duration:
      return syntax::parse_duration(text);
    default:
      const Value whole = parse_number<std::int64_t>(text);
      return whole.missing() ? Value{parse_number<double>(text)} : whole;
  }
}

bool suits(Value value, Type type) {
  if (base::is_real(value)) return base::is_number(type) && std::isfinite(base::number(value));
  if (value.missing() || !detail::converts(*value.type(), type)) return false;
  if (type == Type::duration) return std::abs(base::number(value)) <= base::number(syntax::max_duration);
  return type != Type::time || base::is_in_calendar(value.get<Time>());
}

std::string_view example_of(Type type) {
  if (type == Type::duration) return "a duration such as 5min";
  if (type == Type::time) return "a time such as 2026-04-03T16:00:00Z";
  return type == Type::boolean ? "true or false" : type == Type::text ? "a text" : "a number such as 2.5";
}

}  // namespace

Expr overridden(const Expr& declared, const NamedValue& setting) {
  const Value given = setting.value();
  const Value value = base::is_text(given) ? read_as(declared.type, base::text(given)) : given;
  if (suits(value, declared.type)) return constant(base::as_type(value, declared.type));
  throw UsageError(syntax::printable(fmt::format("the constant '{}' takes {}, not {:.80}", setting.name(),
                                                 example_of(declared.type), to_string(given))));
}

}  // namespace infuse::language
