#include "read/stream/transcriber.hpp"

#include <algorithm>

namespace infuse::io {

void Transcriber::Copy::extend(std::string_view text) {
  text_.erase(0, std::exchange(taken_, 0));
  const bool ends_last_line = awaits_feed_ && text.starts_with('\n');
  if (!text.empty()) awaits_feed_ = false;
  if (ends_last_line) {
    line_ -= ends_in_both_ ? 0 : 1;
    text.remove_prefix(ends_in_both_ ? 1 : 0);
  }
  text_ += text;
}

std::string_view Transcriber::Copy::take_through(std::uint64_t line) {
  const std::size_t start = taken_;
  for (; line_ < line && taken_ < text_.size(); ++line_) {
    const std::string_view rest = std::string_view{text_}.substr(taken_);
    const auto* const end = std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; });
    taken_ += std::min(static_cast<std::size_t>(end - rest.begin()) + 1, rest.size());
    const bool at_return = text_[taken_ - 1] == '\r';
    // A read can end between CR and LF, and a live row must not wait. It is then taken to end as the one before.
    awaits_feed_ = at_return && taken_ == text_.size();
    if (awaits_feed_ && ends_in_both_) text_ += '\n';
    ends_in_both_ = at_return && text_[taken_] == '\n';
    taken_ += ends_in_both_ ? 1 : 0;
  }
  return std::string_view{text_}.substr(start, taken_ - start);
}

bool Transcriber::Copy::skip_if_next(std::string_view text, std::uint64_t lines) {
  if (!std::string_view{text_}.substr(taken_).starts_with(text)) return false;
  taken_ += text.size();
  line_ += lines;
  return true;
}

std::string Transcriber::Copy::lines_ahead(std::uint64_t first, std::uint64_t last) const {
  Copy copy = *this;
  copy.take_through(first - 1);
  return std::string{copy.take_through(last)};
}

void Transcriber::Copy::pass_filler_through(Place last, SourceText& to) {
  const auto pass_through = [&](std::uint64_t line) {
    const Place first{last.file, line_ + 1};
    to.add(SourceText::Piece::Kind::filler, first.tag(), take_through(line));
  };
  if (line_ < last_omitted && last_omitted <= last.line) {
    pass_through(first_omitted - 1);
    take_through(last_omitted);
  }
  pass_through(last.line);
}

void Transcriber::extend(std::size_t file, std::string_view text) { copies_[file].extend(text); }

void Transcriber::cut(SourceText::Piece::Kind kind, Place place, std::uint64_t lines, const Reader& reader,
                      SourceText& to) {
  Copy& copy = copies_[place.file];
  if (!copy.started) start(place.file, reader.form(), place.line, to);
  copy.pass_filler_through({place.file, place.line - 1}, to);
  to.add(kind, place.tag(), copy.take_through(place.line + lines - 1));
}

void Transcriber::cut(const RowBlock& block, std::size_t file, const Reader& reader, SourceText& to) {
  const auto cut_row = [&](std::size_t row) {
    cut(SourceText::Piece::Kind::record, {file, block.first_line + row}, 1, reader, to);
  };
  cut_row(0);

  // The rows between the first and the last have whole line ends. Unless they were converted, the copy has their bytes.
  std::size_t row = 1;
  if (block.rows > 2) {
    const std::string_view text = block.lines->text(1, block.rows - 1);
    if (copies_[file].skip_if_next(text, block.rows - 2)) {
      to.text += text;
      const std::uint64_t first_tag = Place{file, block.first_line}.tag();
      for (; row + 1 < block.rows; ++row)
        to.pieces.push_back({SourceText::Piece::Kind::record, first_tag + row, block.lines->text(row, row + 1).size()});
    }
  }
  for (; row < block.rows; ++row) cut_row(row);
}

void Transcriber::finish(std::size_t file, const Reader& reader, SourceText& to) {
  Copy& copy = copies_[file];
  if (!copy.started && !reader.form().header.empty()) start(file, reader.form(), UINT64_MAX, to);
  if (copy.started) copy.pass_filler_through({file, UINT64_MAX}, to);
  copies_.erase(file);
  if (reader.charset().empty()) return;
  if (!charset_) charset_.emplace(files_[file], reader.charset());
  if (charset_->second == reader.charset()) return;
  throw InputError(files_[file], 0,
                   fmt::format("it is in {} and {} in {}, so the rows written are not one file; give each by itself",
                               reader.charset(), charset_->first, charset_->second));
}

void Transcriber::start(std::size_t file, Form form, std::uint64_t first_record, SourceText& to) {
  Copy& copy = copies_[file];
  copy.started = true;
  if (form.has_messages) {
    throw InputError(files_[file], 0,
                     "clean and flag write lines as they were read, and a message may be several records; "
                     "'infuse check --passed --format json' writes each record with its flags");
  }
  if (!form.has_rows) {
    throw InputError(files_[file], 0,
                     "clean and flag write lines as they were read, and here a record is no line; make it JSON Lines, "
                     "as jq -c '.[]' does");
  }

  // The header goes out before any record, even if some stand above it.
  const std::uint64_t last_title = std::min(first_record, std::max<std::uint64_t>(form.header_line, 1)) - 1;
  copy.first_omitted = form.header_line;
  copy.last_omitted = form.last_label_line;
  if (!first_) {
    if (form.header_lines > 0) {
      const std::uint64_t header_end = form.header_line + form.header_lines - 1;
      to.add(SourceText::Piece::Kind::filler, 0, copy.take_through(last_title));
      to.add(SourceText::Piece::Kind::header, 0, copy.lines_ahead(form.header_line, header_end));
      to.add(SourceText::Piece::Kind::filler, 0, copy.lines_ahead(header_end + 1, form.last_label_line));
    }
    first_.emplace(files_[file], std::move(form));
    return;
  }
  const auto& [first_file, first] = *first_;
  if (std::tie(form.delimiter, form.header, form.encoding) != std::tie(first.delimiter, first.header, first.encoding)) {
    throw InputError(files_[file], form.header_line,
                     fmt::format("its columns, format or encoding are not those of {}, and the rows go into one file; "
                                 "give each by itself, or all as JSON Lines with \"@record\"",
                                 first_file));
  }
  copy.take_through(last_title);
}

}  // namespace infuse::io
