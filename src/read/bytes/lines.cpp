#include "read/bytes/lines.hpp"

#include <cassert>
#include <utility>

#include "read/error.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;

std::uint64_t count_line_ends(std::string_view text) {
  return static_cast<std::uint64_t>(std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r')));
}

}  // namespace

Lines::Lines(Origin origin, std::string encoding)
    : source_(std::make_shared<TextSource>(std::move(origin), std::move(encoding))),
      read_([source = source_.get()](std::span<char> buffer) { return source->read(buffer); }) {}

Lines::Lines(std::shared_ptr<TextSource> source, ReadBytes read) : source_(std::move(source)), read_(std::move(read)) {}

std::unique_ptr<Lines> Lines::preview(Reach reach) const {
  assert(!waits_);
  const auto waits = std::make_shared<bool>(reach == Reach::waiting);
  ReadBytes read = reach == Reach::all ? source_->second_reader() : nullptr;
  if (!read) {
    read = [source = source_.get(), waits, offset = std::size_t{0}](std::span<char> buffer) mutable {
      const std::size_t count = source->look_ahead(offset, buffer, *waits);
      offset += count;
      return count;
    };
  }
  std::unique_ptr<Lines> lines{new Lines{source_, std::move(read)}};
  lines->waits_ = waits;
  lines->buffer_ = buffer_.substr(start_);
  lines->last_end_ = last_end_;
  lines->number_ = number_;
  lines->last_read_ = 0;
  return lines;
}

void Lines::notify(std::uint64_t line, std::string_view message) const {
  source_->origin().notify(located(name(), line, message));
}

std::optional<std::string_view> Lines::next() {
  previous_end_ = "\n";
  if (last_end_ == '\r') {
    last_end_ = '\n';
    const bool with_feed = (start_ < buffer_.size() || read_more()) && buffer_[start_] == '\n';
    previous_end_ = with_feed ? "\r\n" : "\r";
    start_ += with_feed ? 1 : 0;
  }
  std::size_t end = line_end();
  for (bool more = true; more && end == buffer_.size(); end = line_end()) more = read_more();
  if (start_ == buffer_.size()) return std::nullopt;

  const std::size_t size = end - start_;
  const std::string_view line = checked(size);
  ++number_;
  last_end_ = buffer_[start_ + size];
  start_ = std::min(start_ + size + 1, buffer_.size());
  return line;
}

std::string_view Lines::take(std::size_t bytes) {
  start_ = next_start();
  last_end_ = '\n';
  const std::string_view text = checked(bytes);
  number_ += static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  start_ += bytes;
  return text;
}

std::string_view Lines::checked(std::size_t bytes) {
  const std::string_view text = std::string_view{buffer_}.substr(start_, bytes);
  fault_.clear();
  if (start_ + bytes <= valid_until_) return text;
  if (decoder().has_garbled(text))
    fault_ =
        fmt::format("the row is UTF-8, but an earlier one showed {}; say which with --encoding", decoder().encoding());
  if (is_utf8(text)) return text;
  fault_ = fmt::format("the row has bytes that mean nothing in the file's encoding, {}{}",
                       decoder().encoding().empty() ? "UTF-8" : decoder().encoding(),
                       decoder().given_encoding().empty() ? "; --encoding names another" : "");
  return text;
}

std::string_view Lines::peek(std::size_t enough) {
  for (;;) {
    const std::string_view start = ahead().substr(0, max_peeked_bytes);
    const std::size_t end = start.find_first_of("\r\n");
    const bool is_enough =
        end != std::string_view::npos || start.size() == max_peeked_bytes || trimmed(start).size() >= enough;
    if (!is_enough && read_more()) continue;
    const std::string_view line = ahead().substr(0, std::min(end, max_peeked_bytes));
    if (ahead().empty() || !trimmed(line).empty() || (end == std::string_view::npos && !ended_)) return line;
    next();
  }
}

/// The buffer's size if the line does not end in it.
std::size_t Lines::line_end() {
  const std::size_t end = std::min(find('\n', next_feed_), find('\r', next_return_));
  if (end - start_ <= max_line_bytes) return end;
  throw TooLong(name(), number_ + 1, fmt::format("this line is longer than the limit of {} MiB", max_line_bytes >> 20));
}

std::size_t Lines::find(char byte, std::size_t& cached) const {
  if (cached >= start_ && buffer_[cached] == byte) return cached;
  return cached = std::min(std::string_view{buffer_}.find(byte, std::max(cached, start_)), buffer_.size());
}

bool Lines::read_more() {
  if (ended_) return false;
  buffer_.erase(0, start_);
  for (std::size_t* position : {&next_feed_, &next_return_, &valid_until_}) *position -= std::min(*position, start_);
  start_ = 0;

  // Room is cleared, so a stream that trickles gets little.
  const std::size_t before = buffer_.size();
  const std::size_t room = std::clamp<std::size_t>(last_read_ * 4, 1024, read_bytes);
  buffer_.resize(before + room);
  try {
    last_read_ = read_({buffer_.data() + before, room});
  } catch (...) {
    buffer_.resize(before);
    throw;
  }
  buffer_.resize(before + last_read_);
  ended_ = last_read_ == 0;
  note_more();
  return !ended_;
}

void Lines::note_more() {
  buffer_.reserve(buffer_.size() + padding);
  if (!waits_ && decoder().has_guessed() && !has_told_of_guess_) tell_of_guess();

  // One look at the buffer nearly always saves a look at each line.
  std::string_view fresh = std::string_view{buffer_}.substr(valid_until_);
  if (fresh.size() > 4 * read_bytes) return;
  fresh = fresh.substr(0, fresh.find_last_of("\r\n") + 1);
  const bool is_all_ascii = !waits_ && decoder().encoding().empty();
  if (is_all_ascii || (decoder().has_guessed() ? is_ascii(fresh) : is_utf8(fresh))) valid_until_ += fresh.size();
}

/// A preview may have caused the guess, so it is told once the text has arrived here.
void Lines::tell_of_guess() {
  const std::string_view text = ahead();
  const auto* const first = std::ranges::find_if_not(text, [](char c) { return is_ascii(c); });
  if (first == text.end()) return;
  has_told_of_guess_ = true;
  notify(number_ + 1 + count_line_ends({text.begin(), first}),
         fmt::format("note: this is not UTF-8, so the file is read as {}; --encoding names another",
                     decoder().encoding()));
}

}  // namespace infuse::io
