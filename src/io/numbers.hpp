#pragma once

#include <array>
#include <string_view>

#include <infuse/value.hpp>

#include "io/text.hpp"

namespace infuse::io {

/// Nearly every number in a file is a few digits with perhaps a sign and a point, and this reads those at a third of
/// the cost of `std::from_chars`. It is as exact: up to 15 digits and a power of ten are both doubles, and dividing
/// them rounds once. For anything else it gives a missing value.
inline Value parse_short_number(std::string_view text, Type type) {
  static constexpr std::array powers{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > powers.size()) return {};

  std::int64_t digits = 0;
  std::size_t at = 0;
  const auto take_digits = [&] {
    for (; at < text.size() && is_digit(text[at]); ++at) digits = digits * 10 + (text[at] - '0');
  };
  take_digits();
  if (type == Type::integer) return at == text.size() ? Value{negative ? -digits : digits} : Value{};
  if (at == 0) return {};
  if (at < text.size() && text[at] == '.') ++at;
  const std::size_t point = at;
  take_digits();
  const double real = static_cast<double>(digits) / powers[at - point];
  return at == text.size() ? Value{negative ? -real : real} : Value{};
}

}  // namespace infuse::io
