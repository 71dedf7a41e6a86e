#pragma once

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <vector>

namespace infuse::columns {

/// For each row of a batch, it has 1 if a formula is definitely true, and otherwise 0.
using Truths = std::vector<std::uint8_t>;

/// `for_each_true` reads this many rows at once, so the truths have as many bytes to spare.
constexpr std::size_t spare_truths = 64;

/// It has a bit for each of so many truths, but at most for 64.
[[gnu::always_inline]] inline std::uint64_t bits_of_truths(const std::uint8_t* truths, std::size_t count) {
  if (count == 1) return *truths;  // A single push is a batch of one.

  // The product gathers the low bits of a word's bytes in its top byte.
  std::uint64_t bits = 0;
  for (std::size_t first = 0; first < 64; first += 8)
    bits |= (boost::endian::load_little_u64(truths + first) * 0x0102'0408'1020'4080 >> 56) << first;
  return count < 64 ? bits & ((std::uint64_t{1} << count) - 1) : bits;
}

/// Visits the rows that are true, in order. Those that are not cost next to nothing.
[[gnu::always_inline]] inline void for_each_true(const Truths& truths, std::size_t rows, const auto& visit) {
  const std::uint8_t* const bytes = truths.data();
  for (std::size_t first = 0; first < rows; first += 64) {
    for (std::uint64_t bits = bits_of_truths(bytes + first, rows - first); bits != 0; bits &= bits - 1)
      visit(first + static_cast<std::size_t>(std::countr_zero(bits)));
  }
}

}  // namespace infuse::columns
