#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "io/lines.hpp"

namespace infuse::io {

/// Finds the end and the cells of the usual row, which has no quote and one cell for each column, in one pass.
class PlainRow {
 public:
  PlainRow(char delimiter, std::size_t columns)
      : delimiter_(delimiter), columns_(columns), starts_(columns + block + 1) {}

  /// Of the first line of `Lines::unread()`. False if it is not plain, or does not end there.
  bool split(std::string_view text) {
    const char** next = starts_.data();
    const char** const last = next + columns_;
    *next++ = text.data();
    for (std::size_t at = 0; at < text.size() && next <= last; at += block) {
      const char* const bytes = text.data() + at;
      const auto [delimiters, stops] = scan(bytes);
      for (Bits ends = delimiters & (stops ^ (stops - 1)); ends != 0; ends &= ends - 1)
        *next++ = bytes + std::countr_zero(ends) + 1;
      if (stops == 0) continue;
      const auto stop = static_cast<std::size_t>(std::countr_zero(stops));
      *last = bytes + stop + 1;
      return next == last && at + stop < text.size() && bytes[stop] != '"';
    }
    return false;
  }

  [[nodiscard]] const char* begin(std::size_t column) const { return starts_[column]; }
  [[nodiscard]] const char* end(std::size_t column) const { return starts_[column + 1] - 1; }
  [[nodiscard]] std::string_view cell(std::size_t column) const { return {begin(column), end(column)}; }
  [[nodiscard]] const char* line_end() const { return end(columns_ - 1); }

 private:
  using Bits = std::uint64_t;
  static constexpr std::size_t block = 64;
  static_assert(block <= Lines::padding);

  /// A bit for each delimiter, and one for each line end or quote.
  [[nodiscard]] std::pair<Bits, Bits> scan(const char* bytes) const {
    Bits delimiters = 0, stops = 0;
#ifdef __SSE2__
    for (std::size_t at = 0; at < block; at += sizeof(__m128i)) {
      const __m128i some = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
      const auto are = [some](char wanted) { return _mm_cmpeq_epi8(some, _mm_set1_epi8(wanted)); };
      delimiters |= static_cast<Bits>(_mm_movemask_epi8(are(delimiter_))) << at;
      stops |= static_cast<Bits>(_mm_movemask_epi8(are('\n') | are('\r') | are('"'))) << at;
    }
#else
    for (std::size_t at = 0; at < block; ++at) {
      delimiters |= Bits{bytes[at] == delimiter_} << at;
      stops |= Bits{bytes[at] == '\n' || bytes[at] == '\r' || bytes[at] == '"'} << at;
    }
#endif
    return {delimiters, stops};
  }

  char delimiter_ = ',';
  std::size_t columns_ = 0;
  std::vector<const char*> starts_;  // of each cell, and of the next line
};

}  // namespace infuse::io
