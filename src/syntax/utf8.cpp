#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <iterator>

#include "syntax/text.hpp"

namespace infuse::syntax {
namespace {

namespace utf = boost::locale::utf;

struct Decoded {
  utf::code_point code;  // utf::illegal for a stray byte
  std::size_t size;
};

Decoded decode_first(std::string_view text) {
  const char* at = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(at, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete) return {utf::illegal, 1};
  return {code, static_cast<std::size_t>(at - text.data())};
}

bool starts_code_point(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

bool is_control(utf::code_point code) {
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || breaks_or_reorders;
}

std::size_t offset_of(std::string_view text, std::int64_t position) {
  if (position < 0) {
    std::size_t at = text.size();
    while (at > 0 && position < 0) position += starts_code_point(text[--at]) ? 1 : 0;
    return at;
  }
  std::size_t at = 0;
  while (at < text.size() && !(starts_code_point(text[at]) && position-- == 0)) ++at;
  return at;
}

}  // namespace

std::size_t valid_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    const Decoded next = decode_first(text.substr(at));
    if (next.code == utf::illegal) break;
    at += next.size;
  }
  return at;
}

std::size_t code_points(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_code_point));
}

std::string_view slice(std::string_view text, std::int64_t from, std::int64_t to) {
  const std::size_t begin = offset_of(text, from);
  return text.substr(begin, std::max(begin, offset_of(text, to)) - begin);
}

std::string printable(std::string_view text, std::string_view also) {
  std::string out;
  while (!text.empty()) {
    const auto [code, size] = decode_first(text);
    if (code == utf::illegal || is_control(code) || also.find(text.front()) != std::string_view::npos) {
      for (const char byte : text.substr(0, size)) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    } else {
      out += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return out;
}

std::string json_quoted(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto [code, size] = decode_first(text);
    if (code == utf::illegal || is_control(code)) {
      out += fmt::format("\\u{:04x}", code == utf::illegal ? 0xFFFDU : code);
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return out += '"';
}

}  // namespace infuse::syntax
