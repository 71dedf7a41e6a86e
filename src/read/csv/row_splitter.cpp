#include "read/csv/row_splitter.hpp"

#include <utility>

#include "read/text.hpp"

namespace infuse::io {

void RowSplitter::start(std::string_view line) {
  cells_.clear();
  state_ = State::unquoted;
  malformed_ = false;
  ends_.clear();
  if (padded_ || delimiter_ == ' ' || (quotes_ && line.find('"') != std::string_view::npos)) {
    text_.clear();
    only_blanks_ = true;
    return scan(line);
  }
  std::size_t begin = 0;
  for (std::size_t end = 0; cells_.size() < max_cells && (end = line.find(delimiter_, begin)) != std::string_view::npos;
       begin = end + 1) {
    cells_.push_back(line.substr(begin, end - begin));
  }
  cells_.emplace_back(line.data() + begin, line.size() - begin);
}

void RowSplitter::resume(std::string_view line_end, std::string_view line) {
  text_ += line_end;
  scan(line);
}

inline void RowSplitter::take(char c) {
  if (state_ == State::quoted) {
    if (c == '"') state_ = State::after_quote;
    if (c != '"') text_ += c;
  } else if (delimiter_ == ' ' ? is_blank(c) : c == delimiter_) {
    if (!is_between_cells()) end_cell();
  } else if (c == '"' && state_ == State::after_quote) {
    text_ += c;
    state_ = State::quoted;
  } else if (state_ != State::unquoted) {
    malformed_ |= !is_blank(c);
    state_ = State::closed;
  } else if (c == '"' && quotes_ && only_blanks_) {
    text_.resize(ends_.empty() ? 0 : ends_.back().first);
    state_ = State::quoted;
  } else {
    text_ += c;
    only_blanks_ &= is_blank(c);
  }
}

std::vector<RowSplitter::Span> RowSplitter::spans_of(std::string_view row) {
  text_.clear();
  ends_.clear();
  state_ = State::unquoted;
  only_blanks_ = true;

  std::vector<Span> spans;
  std::size_t begin = 0;
  for (std::size_t place = 0; place < row.size(); ++place) {
    take(row[place]);
    if (ends_.size() > spans.size()) spans.push_back({std::exchange(begin, place + 1), place});
    if (is_between_cells()) begin = place + 1;
  }
  if (!is_between_cells()) spans.push_back({begin, row.size()});
  return spans;
}

void RowSplitter::scan(std::string_view line) {
  for (const char c : line) take(c);
  if (is_open()) return;
  if (!is_between_cells() || ends_.empty()) end_cell();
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
