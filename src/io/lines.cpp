#include "io/lines.hpp"

#include <utility>

#include "io/error.hpp"
#include "io/text.hpp"
#include "io/unpack.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;

}  // namespace

Lines::Lines(Origin origin, std::string encoding) : origin_(std::move(origin)), given_encoding_(std::move(encoding)) {
  origin_.read = unpacking(std::move(origin_.read));
}

void Lines::notify(std::uint64_t line, std::string_view message) const {
  origin_.notify(located(name(), line, message));
}

std::optional<std::string_view> Lines::next() {
  previous_end_ = "\n";
  if (std::exchange(last_end_, '\n') == '\r') {
    const bool with_feed = (start_ < buffer_.size() || read_more()) && buffer_[start_] == '\n';
    previous_end_ = with_feed ? "\r\n" : "\r";
    start_ += with_feed ? 1 : 0;
  }
  std::size_t end = line_end();
  for (bool more = true; more && end == buffer_.size(); end = line_end()) more = read_more();
  if (start_ == buffer_.size()) return std::nullopt;

  const std::size_t size = end - start_;
  const std::string_view line = decoded(size);
  ++number_;
  last_end_ = buffer_[start_ + size];
  start_ = std::min(start_ + size + 1, buffer_.size());
  return line;
}

std::string_view Lines::take(std::size_t bytes) {
  start_ = next_start();
  last_end_ = '\n';
  const std::string_view text = decoded(bytes);
  number_ += static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
  start_ += bytes;
  return text;
}

std::string_view Lines::decoded(std::size_t bytes) {
  fault_.clear();
  const auto text = [&] { return std::string_view{buffer_}.substr(start_, bytes); };
  if (start_ + bytes <= valid_until_) return text();
  if (charset_.name().empty() && !charset_.leaves_as_is(text())) {
    const auto note = charset_.choose(is_utf8(text()) ? text() : ahead(bytes + Charset::sample_bytes));
    if (note) notify(number_ + 1, *note);
  }
  return charset_.decode(text(), fault_);
}

std::string_view Lines::peek() {
  for (;;) {
    const std::size_t end = ahead().substr(0, read_bytes).find_first_of("\r\n");
    if (end == std::string_view::npos && ahead().size() < read_bytes && read_more()) continue;
    const std::string_view line = ahead().substr(0, std::min(end, read_bytes));
    if (ahead().empty() || !trimmed(line).empty() || (end == std::string_view::npos && !ended_)) return line;
    next();
  }
}

std::string_view Lines::ahead(std::size_t bytes) {
  try {
    while (origin_.is_finished && !failure_ && ahead().size() < bytes && read_more()) {
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  return ahead().substr(0, bytes);
}

/// The buffer's size if the line does not end in it.
std::size_t Lines::line_end() {
  const std::size_t end = std::min(find('\n', next_feed_), find('\r', next_return_));
  if (end - start_ <= max_line_bytes) return end;
  throw InputError(name(), number_ + 1,
                   fmt::format("this line is longer than the limit of {} MiB", max_line_bytes >> 20));
}

std::size_t Lines::find(char byte, std::size_t& cached) const {
  if (cached >= start_ && buffer_[cached] == byte) return cached;
  return cached = std::min(std::string_view{buffer_}.find(byte, std::max(cached, start_)), buffer_.size());
}

bool Lines::read_into(std::string& bytes) {
  if (failure_) std::rethrow_exception(failure_);
  if (ended_) return false;
  const std::size_t before = bytes.size();
  // Room is cleared, so a stream that trickles gets little.
  const std::size_t room = std::clamp<std::size_t>(last_read_ * 4, 1024, read_bytes);
  bytes.resize(before + room);
  try {
    bytes.resize(before + (last_read_ = origin_.read({bytes.data() + before, room})));
  } catch (const Unreadable& error) {
    bytes.resize(before);
    throw InputError(name(), 0, error.what());
  } catch (...) {
    bytes.resize(before);
    throw;
  }
  ended_ = bytes.size() == before;
  return !ended_;
}

bool Lines::read_more() {
  if (!std::exchange(has_started_, true)) return start(), start_ < buffer_.size() || read_more();
  buffer_.erase(0, start_);
  for (std::size_t* position : {&next_feed_, &next_return_, &valid_until_}) *position -= std::min(*position, start_);
  start_ = 0;
  const std::size_t before = buffer_.size();
  wide_ ? read_wide() : void(read_into(buffer_));
  note_more(before);
  return buffer_.size() > before;
}

void Lines::read_wide() {
  for (const std::size_t before = buffer_.size();; read_into(undecoded_)) {
    undecoded_.erase(0, from_wide_->convert(undecoded_, buffer_, ended_, wide_->unit, not_utf8));
    if (buffer_.size() > before || ended_) return;
  }
}

void Lines::note_more(std::size_t from) {
  if (origin_.tee) origin_.tee(std::string_view{buffer_}.substr(from));
  buffer_.reserve(buffer_.size() + padding);
  // One look at the buffer nearly always saves a look at each line.
  std::string_view fresh = std::string_view{buffer_}.substr(std::max(valid_until_, start_));
  if (fresh.size() > 4 * read_bytes) return;
  fresh = fresh.substr(0, fresh.find_last_of("\r\n") + 1);
  if (charset_.leaves_as_is(fresh)) valid_until_ = std::max(valid_until_, start_) + fresh.size();
}

void Lines::start() {
  const auto is_live_line = [this] { return !origin_.is_finished && buffer_.find('\n') != std::string::npos; };
  while (buffer_.size() < WideEncoding::sample_bytes && !is_live_line() && read_into(buffer_)) {
  }
  if (!buffer_.starts_with(detail::byte_order_mark)) wide_ = WideEncoding::of(buffer_, given_encoding_);
  if (wide_) {
    from_wide_.emplace(wide_->name, "UTF-8");
    undecoded_.swap(buffer_);
    read_wide();
  }
  marked_ = buffer_.starts_with(detail::byte_order_mark);
  start_ = marked_ ? detail::byte_order_mark.size() : 0;
  if (wide_ || marked_ || !given_encoding_.empty()) charset_.set(wide_ || marked_ ? "UTF-8" : given_encoding_);
  note_more(start_);
}

}  // namespace infuse::io
