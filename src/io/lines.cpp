#include "io/lines.hpp"

#include <iconv.h>
#include <simdjson.h>

#include <cerrno>
#include <utility>

#include <infuse/detail/text.hpp>

#include "io/error.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace

class Converter {
 public:
  explicit Converter(const char* encoding, const char* target = "UTF-8") : handle_(iconv_open(target, encoding)) {
    if (reinterpret_cast<std::intptr_t>(handle_) == -1)
      throw std::runtime_error(fmt::format("this system cannot read {}", encoding));
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle_); }

  /// Moves what it can from `from` to the end of `to`. False if it stopped at bytes that mean nothing.
  bool convert(std::string& from, std::string& to) {
    const std::size_t before = to.size();
    std::size_t unread = from.size(), room = 3 * unread;
    to.resize(before + room);
    char *source = from.data(), *target = to.data() + before;
    const bool sound =
        iconv(handle_, &source, &unread, &target, &room) != static_cast<std::size_t>(-1) || errno == EINVAL;
    to.resize(to.size() - room);
    from.erase(0, from.size() - unread);
    return sound;
  }

 private:
  iconv_t handle_;
};

std::string encode(std::string text, const std::string& encoding) {
  if (encoding.empty()) return text;
  std::string bytes;
  Converter{"UTF-8", encoding.c_str()}.convert(text, bytes);
  return bytes;
}

Lines::Lines(std::string name, ReadBytes read, Notify notify, Tee tee)
    : name_(std::move(name)), read_(std::move(read)), notify_(std::move(notify)), tee_(std::move(tee)) {}
Lines::Lines(Lines&&) noexcept = default;
Lines::~Lines() = default;

void Lines::notify(std::string_view message) const { notify_(located(name_, number_, message)); }

std::optional<std::string_view> Lines::next() {
  if (std::exchange(put_back_, false)) return line_;
  if (!std::exchange(detected_, true)) detect_encoding();
  previous_end_ = "\n";
  if (std::exchange(last_end_, '\n') == '\r') {
    const bool with_feed = (start_ < buffer_.size() || fill()) && buffer_[start_] == '\n';
    previous_end_ = with_feed ? "\r\n" : "\r";
    start_ += with_feed ? 1 : 0;
  }
  std::size_t end = line_end();
  for (bool more = true; more && end == buffer_.size(); end = line_end()) more = fill();
  if (start_ == buffer_.size()) return std::nullopt;

  ++number_;
  line_ = std::string_view{buffer_}.substr(start_, end - start_);
  if (end > valid_until_) line_ = as_utf8(line_);
  last_end_ = buffer_[end];
  start_ = std::min(end + 1, buffer_.size());
  return line_;
}

/// The buffer's size if the line does not end in it.
std::size_t Lines::line_end() {
  const std::size_t end = std::min(find('\n', next_feed_), find('\r', next_return_));
  if (end - start_ <= max_line_bytes) return end;
  throw InputError(name_, number_ + 1,
                   fmt::format("this line is longer than the limit of {} MiB", max_line_bytes >> 20));
}

std::size_t Lines::find(char byte, std::size_t& cached) const {
  if (cached >= start_ && buffer_[cached] == byte) return cached;
  return cached = std::min(std::string_view{buffer_}.find(byte, std::max(cached, start_)), buffer_.size());
}

bool Lines::read_into(std::string& bytes) {
  if (ended_) return false;
  const std::size_t before = bytes.size();
  bytes.resize(before + read_bytes);
  bytes.resize(before + read_({bytes.data() + before, read_bytes}));
  ended_ = bytes.size() == before;
  return !ended_;
}

bool Lines::fill() {
  buffer_.erase(0, start_);
  for (std::size_t* position : {&next_feed_, &next_return_, &valid_until_}) *position -= std::min(*position, start_);
  start_ = 0;
  const std::size_t before = buffer_.size();
  if (!utf16_) read_into(buffer_);
  while (utf16_) {
    const bool sound = utf16_->convert(undecoded_, buffer_);
    if (buffer_.size() > before) break;
    if (sound && read_into(undecoded_)) continue;
    if (undecoded_.empty()) break;
    throw InputError(name_, number_ + 1, "the file starts as UTF-16, but is not that here");
  }
  if (tee_) tee_(std::string_view{buffer_}.substr(before));
  // One look at the buffer nearly always saves a look at each line.
  if (before <= read_bytes && is_utf8(buffer_)) valid_until_ = buffer_.size();
  buffer_.reserve(buffer_.size() + padding);
  return buffer_.size() > before;
}

void Lines::detect_encoding() {
  // A live stream's first line can be shorter than the longest mark, but two bytes are needed to see UTF-16.
  const auto can_tell = [this] { return buffer_.size() >= (buffer_.find('\n') == std::string::npos ? 4 : 2); };
  while (!can_tell() && read_into(buffer_)) {
  }
  using namespace std::string_view_literals;
  const auto starts = [this](auto... marks) { return (buffer_.starts_with(marks) || ...); };
  if (starts("PK\3\4"sv, "\xD0\xCF\x11\xE0"sv))
    throw InputError(name_, 0, "this is a spreadsheet or an archive; save the data as CSV");
  if (starts("\x1F\x8B"sv)) throw InputError(name_, 0, "this is compressed; pipe it through zcat");
  if (starts("\xFF\xFE\0\0"sv, "\0\0\xFE\xFF"sv)) throw InputError(name_, 0, "this is UTF-32; save it as UTF-8");
  marked_ = starts("\xFF\xFE"sv, "\xFE\xFF"sv);
  if (marked_ || (buffer_.size() >= 2 && (buffer_[0] == '\0') != (buffer_[1] == '\0'))) {
    encoding_ = starts("\xFE\xFF"sv, "\0"sv) ? "UTF-16BE" : "UTF-16LE";
    utf16_ = std::make_unique<Converter>(encoding_.c_str());
    undecoded_ = std::exchange(buffer_, {}).substr(marked_ ? 2 : 0);
  } else if (starts(detail::byte_order_mark)) {
    start_ = detail::byte_order_mark.size();
    marked_ = true;
  }
  if (tee_) tee_(std::string_view{buffer_}.substr(start_));
}

std::string_view Lines::as_utf8(std::string_view line) {
  if (is_utf8(line)) return line;
  if (!windows_1252_) {
    notify("note: this line is not UTF-8, so it and any like it are read as Windows-1252");
    windows_1252_ = std::make_unique<Converter>("WINDOWS-1252");
  }
  std::string bytes{line};
  converted_.clear();
  if (!windows_1252_->convert(bytes, converted_)) {
    throw InputError(name_, number_, "this line is neither UTF-8 nor Windows-1252; save the file as UTF-8");
  }
  return converted_;
}

}  // namespace infuse::io
