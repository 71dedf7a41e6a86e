// What the aggregates that sort their values have in common.
#pragma once

#include <bit>

#include "base/values.hpp"

namespace infuse::aggregate {

/// The bits of a negative real sort backwards.
inline std::int64_t flipped_if_negative(std::int64_t bits) { return bits ^ (bits >> 63 & INT64_MAX); }

/// Any value but a text, as a number that sorts as it does. -0.0 becomes 0.0.
inline std::int64_t sort_key(Value value) {
  if (!base::is_real(value)) return base::whole(value);
  return flipped_if_negative(std::bit_cast<std::int64_t>(base::number(value) + 0.0));
}

inline Value from_sort_key(std::int64_t key, Type type) {
  return detail::Access::from_word(type,
                                   static_cast<std::uint64_t>(type == Type::real ? flipped_if_negative(key) : key));
}

/// `value_at` gives so many values in their order. There must be one.
Value quantile_of(std::size_t count, double share, const auto& value_at) {
  const double place = share * static_cast<double>(static_cast<std::int64_t>(count - 1));
  const auto below = static_cast<std::int64_t>(place);
  const double fraction = place - static_cast<double>(below);
  const Value low = value_at(static_cast<std::size_t>(below));
  const Value high = fraction == 0 ? low : value_at(static_cast<std::size_t>(below + 1));

  const auto word = detail::Access::word;
  const double gap =
      base::is_real(low) ? base::number(high) - base::number(low) : static_cast<double>(word(high) - word(low));
  return base::finite(base::number(low) + gap * fraction);
}

}  // namespace infuse::aggregate
