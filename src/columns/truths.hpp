#pragma once

#include <bit>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <vector>

namespace infuse::columns {

/// For each row of a batch, it has 1 if a formula is definitely true, and otherwise 0.
using Truths = std::vector<std::uint8_t>;

/// `for_each_true` reads whole words, so the truths have this many bytes to spare.
constexpr std::size_t spare_truths = sizeof(std::uint64_t);

/// Visits the rows that are true, in order. Those that are not cost an eighth of a test each.
[[gnu::always_inline]] inline void for_each_true(const Truths& truths, std::size_t rows, const auto& visit) {
  const std::uint8_t* const bytes = truths.data();
  for (std::size_t first = 0; first < rows; first += sizeof(std::uint64_t)) {
    for (std::uint64_t word = boost::endian::load_little_u64(bytes + first); word != 0; word &= word - 1) {
      const std::size_t row = first + static_cast<std::size_t>(std::countr_zero(word)) / 8;
      if (row >= rows) return;
      visit(row);
    }
  }
}

}  // namespace infuse::columns
