#include "read/bytes/encoding.hpp"

#include <simdjson.h>
#include <unicode/ucsdet.h>

#include <cerrno>

#include "read/block/vector_kernels.hpp"
#include "read/bytes/other_formats.hpp"
#include "read/error.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t sample_bytes = std::size_t{64} << 10;

/// The Unicode encoding that ICU sees in the sample, or an empty name. Among the older encodings, it is too often wrong
/// on rows of numbers.
std::string unicode_encoding_of(std::string_view sample) {
  constexpr int least_confidence = 20;  // Any text gets less than this.
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector{ucsdet_open(&status)};
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<std::int32_t>(sample.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** const matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (const UCharsetMatch* match : std::span{matches, static_cast<std::size_t>(count)}) {
    std::string name = ucsdet_getName(match, &status);
    if (name.starts_with("UTF-") && ucsdet_getConfidence(match, &status) >= least_confidence) return name;
  }
  return "";
}

/// The bytes of a line feed, without the byte order mark that a name such as UTF-16 writes first.
std::string line_feed_in(const std::string& encoding) {
  return encode("\n\n", encoding).substr(encode("\n", encoding).size());
}

std::size_t move_front(std::string& from, std::span<char> to) {
  const std::size_t count = from.copy(to.data(), to.size());
  from.erase(0, count);
  return count;
}

}  // namespace

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

Converter::Converter(const std::string& from, const std::string& to) : handle_(iconv_open(to.c_str(), from.c_str())) {
  if (reinterpret_cast<std::intptr_t>(handle_) == -1)
    throw UsageError(syntax::printable(
        fmt::format("--encoding: unknown encoding {}; 'iconv -l' lists them", excerpt(from == "UTF-8" ? to : from))));
}

std::size_t Converter::convert(std::string_view from, std::string& to, bool& is_cut_short) {
  char* source = const_cast<char*>(from.data());
  std::size_t unread = from.size();
  int error = E2BIG;
  while (error == E2BIG && unread > 0) {
    std::array<char, 4096> room;
    char* target = room.data();
    std::size_t free = room.size();
    error = iconv(handle_, &source, &unread, &target, &free) == static_cast<std::size_t>(-1) ? errno : 0;
    to.append(room.data(), target);
  }
  is_cut_short = error == EINVAL;
  return from.size() - unread;
}

void Converter::finish(std::string& to) {
  std::array<char, 64> room;
  char* target = room.data();
  std::size_t free = room.size();
  iconv(handle_, nullptr, nullptr, &target, &free);
  to.append(room.data(), target);
}

std::string encode(std::string text, const std::string& encoding) {
  if (encoding.empty()) return text;
  Converter converter{"UTF-8", encoding};
  std::string bytes;
  bool is_cut_short = false;

  // A byte that cannot be written is left out.
  for (std::size_t done = 0; done < text.size(); ++done)
    done += converter.convert(std::string_view{text}.substr(done), bytes, is_cut_short);
  converter.finish(bytes);
  return bytes;
}

Decoder::Decoder(const Origin& origin, std::string encoding)
    : read_(origin.read),
      tee_(origin.tee ? origin.tee : [](std::string_view) {}),
      is_finished_(origin.is_finished),
      given_(std::move(encoding)),
      may_guess_(!origin.is_live) {}

std::size_t Decoder::read(std::span<char> buffer) {
  if (!has_started_) start();
  if (encoding_.empty() && !bytes_.empty() && !is_ascii(bytes_.front())) guess();
  if (!converter_) return read_as_is(buffer);
  while (text_.empty() && !(has_ended_ && bytes_.empty())) convert_some();
  return move_front(text_, buffer);
}

bool Decoder::read_more() {
  if (has_ended_) return false;
  std::array<char, 16 << 10> room;
  const std::size_t count = read_(room);
  bytes_.append(room.data(), count);
  has_ended_ = count == 0;
  return !has_ended_;
}

void Decoder::start() {
  constexpr std::size_t start_bytes = 32;
  while (bytes_.size() < start_bytes && (is_finished_ || bytes_.find('\n') == std::string::npos) && read_more()) {
  }
  has_started_ = true;
  if (const std::optional<std::string> other = other_binary_format(bytes_)) throw Unreadable(*other);
  const bool says_all = !given_.empty() && encode("\n", given_) == line_feed_in(given_);
  const bool asks_icu = !says_all || bytes_.starts_with(syntax::byte_order_mark);
  const std::string seen = asks_icu ? unicode_encoding_of(std::string_view{bytes_}.substr(0, start_bytes)) : "";
  if (!seen.empty() || !given_.empty()) use(seen.empty() ? given_ : seen);

  const std::string mark = encode(std::string{syntax::byte_order_mark}, encoding_);
  has_mark_ = !mark.empty() && bytes_.starts_with(mark);
  if (has_mark_) bytes_.erase(0, mark.size());
}

void Decoder::guess() {
  if (!may_guess_) return use("UTF-8");
  const auto line_end = [this] { return bytes_.find_first_of("\r\n"); };
  while (bytes_.size() < sample_bytes && (is_finished_ || line_end() == std::string::npos) && read_more()) {
  }
  const std::string_view sample = std::string_view{bytes_}.substr(0, sample_bytes);
  if (is_utf8(sample.substr(0, line_end())) || unicode_encoding_of(sample) == "UTF-8") return use("UTF-8");
  use("Windows-1252");
  guessed_bytes_.emplace("UTF-8", encoding_);
}

bool Decoder::has_garbled(std::string_view text) {
  if (!guessed_bytes_ || is_ascii(text)) return false;
  std::string bytes;
  bool is_cut_short = false;
  return guessed_bytes_->convert(text, bytes, is_cut_short) == text.size() && is_utf8(bytes);
}

void Decoder::use(std::string encoding) {
  encoding_ = is_one_of(encoding, {"UTF-8", "UTF8"}) ? "UTF-8" : std::move(encoding);
  if (encoding_ == "UTF-8") return;
  converter_.emplace(encoding_, "UTF-8");
  line_feed_ = line_feed_in(encoding_);
}

/// While the encoding is open, it gives only ASCII.
std::size_t Decoder::read_as_is(std::span<char> buffer) {
  const bool has_kept_bytes = !bytes_.empty();
  std::size_t count = has_kept_bytes || has_ended_ ? move_front(bytes_, buffer) : read_(buffer);
  if (const std::string_view text{buffer.data(), count}; encoding_.empty() && !has_only_ascii(text)) {
    count = static_cast<std::size_t>(std::ranges::find_if_not(text, [](char c) { return is_ascii(c); }) - text.begin());
    bytes_.insert(0, text.substr(count));
    if (count == 0) return read(buffer);
  }
  tee_({buffer.data(), count});
  return count;
}

/// It leaves only a character that is cut short, and reads more if there is nothing else.
void Decoder::convert_some() {
  std::string_view rest = bytes_;
  bool is_cut_short = false;
  while (!rest.empty()) {
    rest.remove_prefix(converter_->convert(rest, text_, is_cut_short));
    if (rest.empty() || (is_cut_short && !has_ended_)) break;
    text_ += '\xFF';
    rest.remove_prefix(std::clamp<std::size_t>(line_feed_.size(), 1, rest.size()));
  }
  const std::size_t taken = bytes_.size() - rest.size();
  tee_(has_ascii_line_ends() ? std::string_view{bytes_}.substr(0, taken) : text_);
  bytes_.erase(0, taken);
  if (text_.empty()) read_more();
  if (has_ended_ && bytes_.empty()) converter_->finish(text_);
}

}  // namespace infuse::io
