#include "io/row_splitter.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>

#include "io/text.hpp"

namespace infuse::io {
namespace {

using Word = std::uint64_t;

/// A bit for each of the first 64 bytes that is `wanted`. Cells are too short for a search of each to pay.
Word positions_of(char wanted, std::string_view text) {
  const std::size_t size = std::min<std::size_t>(text.size(), 64);
  Word positions = 0;
#ifdef __SSE2__
  if (constexpr std::size_t width = sizeof(__m128i); size >= width) {
    for (std::size_t next = 0; next < size; next += width) {
      const std::size_t at = std::min(next, size - width);  // the last overlaps the one before
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + at));
      positions |= static_cast<Word>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)))) << at;
    }
    return positions;
  }
#endif
  for (std::size_t at = 0; at < size; ++at) positions |= Word{text[at] == wanted} << at;
  return positions;
}

}  // namespace

void RowSplitter::start(std::string_view line) {
  cells_.clear();
  state_ = State::unquoted;
  malformed_ = false;
  if (padded_ || line.find('"') != std::string_view::npos) {
    text_.clear();
    ends_.clear();
    only_blanks_ = true;
    return scan(line);
  }
  std::size_t begin = 0;
  for (std::size_t block = 0; block < line.size() && cells_.size() < max_cells; block += 64) {
    for (Word ends = positions_of(delimiter_, line.substr(block)); ends != 0; ends &= ends - 1) {
      const std::size_t end = block + static_cast<std::size_t>(std::countr_zero(ends));
      cells_.emplace_back(line.data() + begin, end - begin);
      begin = end + 1;
    }
  }
  cells_.emplace_back(line.data() + begin, line.size() - begin);
}

void RowSplitter::resume(std::string_view line_end, std::string_view line) {
  text_ += line_end;
  scan(line);
}

void RowSplitter::scan(std::string_view line) {
  for (const char c : line) {
    if (state_ == State::quoted) {
      if (c == '"') state_ = State::after_quote;
      if (c != '"') text_ += c;
    } else if (c == delimiter_) {
      end_cell();
    } else if (c == '"' && state_ == State::after_quote) {
      text_ += c;
      state_ = State::quoted;
    } else if (state_ != State::unquoted) {
      malformed_ |= !is_blank(c);
      state_ = State::closed;
    } else if (c == '"' && only_blanks_) {
      text_.resize(ends_.empty() ? 0 : ends_.back().first);
      state_ = State::quoted;
    } else {
      text_ += c;
      only_blanks_ &= is_blank(c);
    }
  }
  if (is_open()) return;
  end_cell();
  for (std::size_t begin = 0; const auto& [end, was_quoted] : ends_) {
    const std::string_view cell = std::string_view{text_}.substr(begin, end - begin);
    cells_.push_back(padded_ && !was_quoted ? trimmed(cell) : cell);
    begin = end;
  }
}

void RowSplitter::end_cell() {
  if (ends_.size() <= max_cells) ends_.emplace_back(text_.size(), state_ != State::unquoted);
  state_ = State::unquoted;
  only_blanks_ = true;
}

}  // namespace infuse::io
