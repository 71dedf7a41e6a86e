// Nearly every number in a file is a few digits with perhaps a sign and a point. These read such a number eight bytes
// at a time, with no branch on its length, and so need that much readable memory past its end.
#pragma once

#include <array>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstdint>

#include <infuse/value.hpp>

#include "syntax/numbers.hpp"

namespace infuse::io {

using syntax::parse_all;

/// The digits that start eight bytes.
class Digits {
 public:
  explicit Digits(const char* bytes)
      : word_(boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes)) ^ 0x3030303030303030) {}

  [[nodiscard]] std::size_t count() const {
    return static_cast<std::size_t>(std::countr_zero(((word_ + 0x7676767676767676) | word_) & 0x8080808080808080)) / 8;
  }

  /// It gives the value of the first 1 to 8 digits. Neighbours are merged into pairs, fours and then the whole.
  [[nodiscard]] std::int64_t value(std::size_t count) const {
    std::uint64_t merged = word_ << (64 - 8 * count);
    merged = (merged * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FF;
    merged = (merged * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFF;
    return static_cast<std::int64_t>(merged * (10'000 * 0x100000000 + 1) >> 32);
  }

 private:
  std::uint64_t word_;
};

constexpr std::array<std::int64_t, 9> powers_of_ten{1,       10,        100,        1'000,      10'000,
                                                    100'000, 1'000'000, 10'000'000, 100'000'000};

/// These two return false for anything else. No digit follows `end`.
inline bool parse_short_int(const char* at, const char* end, Value& value) {
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  const Digits digits{at};
  const std::size_t count = digits.count();
  if (count == 0 || at + count != end) return false;
  value = negative ? -digits.value(count) : digits.value(count);
  return true;
}

/// It is as exact as `std::from_chars`: up to 15 digits and a power of ten are both doubles, and dividing rounds once.
inline bool parse_short_real(const char* at, const char* end, Value& value) {
  const bool negative = *at == '-';
  at += negative ? 1 : 0;
  const Digits whole{at};
  const std::size_t before = whole.count();
  if (before == 0) return false;
  std::int64_t digits = whole.value(before), scale = 1;
  if (at += before; at != end) {
    const Digits fraction{at + 1};
    const std::size_t after = fraction.count();
    if (*at != '.' || after == 0 || at + 1 + after != end || before + after > 15) return false;
    scale = powers_of_ten[after];
    digits = digits * scale + fraction.value(after);
  }
  value = static_cast<double>(digits) / static_cast<double>(negative ? -scale : scale);
  return true;
}

}  // namespace infuse::io
