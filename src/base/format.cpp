#include "base/format.hpp"

#include <cctz/time_zone.h>
#include <fmt/format.h>

#include "base/values.hpp"

namespace infuse::base {
namespace {

std::optional<std::string> by_fmt(const auto& value, const std::string& specification) {
  try {
    return fmt::format(fmt::runtime("{:" + specification + '}'), value);
  } catch (const fmt::format_error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<std::string> formatted(Value value, const std::string& specification) {
  if (value.missing()) return to_string(value);
  if (value.type() == Type::time && specification.find('%') != std::string::npos)
    return cctz::format(specification, value.get<Time>(), cctz::utc_time_zone());
  if (!is_number(*value.type())) return by_fmt(id_text(value), specification);
  const bool as_real = is_real(value) || specification.find_first_of(".eEfFgG") != std::string::npos;
  return as_real ? by_fmt(number(value), specification) : by_fmt(whole(value), specification);
}

}  // namespace infuse::base
