// Reads a time of day from words of eight bytes, with no branch, so that vector instructions can do several at once.
#pragma once

#include <algorithm>
#include <cstdint>

namespace infuse::io {

/// A clock is `HH:MM`, or `HH:MM:SS` and perhaps a fraction of up to six digits.
struct ClockForm {
  static constexpr std::uint64_t no_fraction = 0x100;  ///< No byte is this mark.

  std::uint64_t mask = 0;  ///< It covers the bytes before the fraction.
  std::uint64_t fraction_mark = no_fraction;
};

/// `clock` and `fraction` have the bytes from the start of each on, and a fraction starts with its mark. The result is
/// negative if they are no time of day.
[[gnu::always_inline]] inline std::int64_t microseconds_of_day(ClockForm form, std::uint64_t clock,
                                                               std::uint64_t fraction, std::uint64_t fraction_size) {
  using Word = std::uint64_t;
  const auto mask_if = [](bool condition) { return Word{0} - static_cast<Word>(condition); };
  constexpr Word high_bits = 0x8080'8080'8080'8080;

  // Taking away "00:00:00" leaves each digit as its value, and each colon as 0. A byte that is too large then carries.
  const Word digits = (clock ^ 0x3030'3A30'303A'3030) & form.mask;
  const Word pairs = digits * 10 + (digits >> 8);
  const Word hours = pairs & 0xFF;
  const Word seconds = hours * 3600 + (pairs >> 24 & 0xFF) * 60 + (pairs >> 48 & 0xFF);
  const Word clock_faults = (((digits + 0x767A'7F76'7A7F'767D) | digits) & high_bits) | mask_if(hours > 23);

  const Word unused_bits = 56 - 8 * std::min<Word>(fraction_size, 7);
  const Word decimals = (fraction ^ 0x3030'3030'3030'3030) << 8 << unused_bits >> unused_bits >> 16;
  const Word decimal_pairs = decimals * 10 + (decimals >> 8);
  const Word microseconds =
      (decimal_pairs & 0xFF) * 10'000 + (decimal_pairs >> 16 & 0xFF) * 100 + (decimal_pairs >> 32 & 0xFF);
  const Word fraction_faults = (((decimals + 0x7676'7676'7676'7676) | decimals) & high_bits) |
                               mask_if(fraction_size - 2 > 5) | ((fraction & 0xFF) ^ form.fraction_mark);

  const Word faults = clock_faults | (fraction_faults & mask_if(fraction_size != 0));
  return static_cast<std::int64_t>((seconds * 1'000'000 + microseconds) | mask_if(faults != 0));
}

}  // namespace infuse::io
