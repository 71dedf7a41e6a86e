#include "read/block/line_block.hpp"

#include <algorithm>

#include "read/block/vector_kernels.hpp"

namespace infuse::io {
namespace {

/// A block of this size stays in the nearest caches.
constexpr std::size_t most_bytes = std::size_t{32} << 10;

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

/// It has the first line even if that is past the limit.
std::string_view LineBlock::whole_lines(std::string_view text) const {
  const std::size_t first_end = static_cast<std::size_t>(std::ranges::find_if(text, is_line_end) - text.begin());
  std::size_t size = std::min(std::max(byte_limit_, first_end + 1), text.size());
  if (stop_) size = std::min(size, text.substr(0, size).find(*stop_));
  while (size > 0 && !is_line_end(text[size - 1])) --size;
  if (size > 0 && size < text.size() && text[size - 1] == '\r' && text[size] == '\n') ++size;
  return text.substr(0, size);
}

/// Counts the lines at the front that end as the first one does, after the right number of separators.
std::size_t LineBlock::count_lines_with_ends_in_place(std::size_t separators) const {
  const char* const text = text_;
  const std::size_t stride = stride_;
  const std::uint32_t* end = &starts_[cells_];
  const char line_end = text[end[0] - 1];
  const bool ends_in_both = stride > cells_;
  const std::size_t lines = is_line_end(line_end) ? separators / stride : 0;
  for (std::size_t row = 0; row < lines; ++row, end += stride) {
    if (text[end[0] - 1] != line_end) return row;
    if (ends_in_both && (end[1] != end[0] + 1 || text[end[0]] != '\n')) return row;
  }
  return lines;
}

/// Counts the first of so many lines whose other separators are all delimiters.
std::size_t LineBlock::count_lines_with_delimiters_in_place(std::size_t lines) const {
  for (std::size_t row = 0; row < lines; ++row) {
    for (std::size_t place = 1; place < cells_; ++place) {
      if (text_[starts_[row * stride_ + place] - 1] != delimiter_) return row;
    }
  }
  return lines;
}

std::size_t LineBlock::split(const Lines& lines) {
  const std::string_view text = whole_lines(lines.unread());
  rows_ = 0;

  // The end of what is at hand says nothing about the lines that are to come.
  is_cut_short_ = !lines.unread().empty();
  if (text.empty()) return 0;

  text_ = text.data();
  if (const std::size_t room = 1 + text.size() + Lines::padding; starts_.size() < room) starts_.resize(room);
  const Separators found = find_separators(text, delimiter_, &starts_[1]);
  if (found.count < cells_) return 0;
  const std::size_t after_first_line = starts_[cells_];
  const bool ends_in_both =
      after_first_line < text.size() && text[after_first_line - 1] == '\r' && text[after_first_line] == '\n';
  stride_ = cells_ + (ends_in_both ? 1 : 0);

  // If the line ends that are in their places are all that there are, the other separators must be delimiters.
  rows_ = count_lines_with_ends_in_place(found.count);
  is_cut_short_ = rows_ * stride_ != found.count || rows_ * (stride_ - cells_ + 1) != found.line_ends;
  if (is_cut_short_) rows_ = count_lines_with_delimiters_in_place(rows_);
  return rows_;
}

void LineBlock::take(std::size_t rows, Lines& lines) {
  const std::size_t bytes = rows > 0 ? starts_[rows * stride_] : 0;
  byte_limit_ = std::min(is_cut_short_ || rows < rows_ ? 2 * bytes : std::max(byte_limit_, 2 * bytes), most_bytes);
  if (rows > 0) lines.skip_through(text_ + starts_[(rows - 1) * stride_ + cells_] - 1, rows);
}

}  // namespace infuse::io
