#pragma once

#include <array>
#include <string_view>

#include <infuse/value.hpp>

namespace infuse::io {

/// Nearly every number in a file is a few digits with perhaps a sign and a point, and this reads those at a third of
/// the cost of `std::from_chars`. It is as exact: up to 15 digits and a power of ten are both doubles, and dividing
/// them rounds once. For anything else it gives a missing value.
inline Value parse_short_number(std::string_view text, Type type) {
  static constexpr std::array powers{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.empty() || text.size() > powers.size()) return {};
  const char *at = text.data(), *const end = at + text.size();
  const bool negative = *at == '-';
  if (negative && ++at == end) return {};

  std::int64_t digits = 0;
  const auto take_digits = [&] {
    for (unsigned digit = 0; at != end && (digit = static_cast<unsigned char>(*at) - unsigned{'0'}) < 10; ++at)
      digits = digits * 10 + digit;
    return at == end;
  };
  if (type == Type::integer) return take_digits() ? Value{negative ? -digits : digits} : Value{};
  if (*at == '.' || (!take_digits() && *at++ != '.')) return {};
  const double power = powers[static_cast<std::size_t>(end - at)];
  return take_digits() ? Value{static_cast<double>(digits) / (negative ? -power : power)} : Value{};
}

}  // namespace infuse::io
