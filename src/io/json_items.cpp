#include "io/json_items.hpp"

#include <re2/re2.h>

#include <array>

#include "io/error.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

/// An array of changes on one line is an atomic step of JSON Lines.
bool starts_document(std::string_view line) {
  static const LazyRE2 changes{R"re("(@add|@remove|changeType)"\s*:|^\[\s*\]$)re"};
  return line == "{" || (line.starts_with('[') && !RE2::PartialMatch(line, *changes));
}

}  // namespace

std::optional<std::string_view> JsonItems::next() {
  if (!are_lines_) are_lines_ = !starts_document(trimmed(lines_.peek()));
  while (*are_lines_) {
    const std::optional<std::string_view> line = lines_.next();
    line_ = lines_.number();
    if (!line || !is_empty(*line)) return line;
  }
  for (std::optional<char> token; (token = next_token()); lines_.take(1)) {
    if (token == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
    } else if (follows_item_ && token != ',') {
      fail("a ',' or a ']' must follow a record of an array");
    } else if (!follows_item_) {
      follows_item_ = is_in_array_;
      return take_value();
    }
    follows_item_ = false;
  }
  if (is_in_array_) fail("the file ends inside its array, so it may have been cut short");
  return std::nullopt;
}

std::optional<char> JsonItems::next_token() {
  do {
    lines_.take(std::min(lines_.ahead().find_first_not_of(white_space), lines_.ahead().size()));
  } while (lines_.ahead().empty() && lines_.read_more());
  line_ = lines_.number() + 1;
  return lines_.ahead().empty() ? std::nullopt : std::optional{lines_.ahead().front()};
}

/// It only finds the end, and leaves all else to the parser.
std::string_view JsonItems::take_value() {
  if (const char first = lines_.ahead().front(); first != '{' && first != '[')
    fail(fmt::format("a record must be a JSON object, and cannot start with {}", excerpt({&first, 1})));
  std::size_t at = 0, depth = 0;
  bool is_in_string = false;
  do {
    const std::string_view text = lines_.ahead().substr(0, max_line_bytes);
    for (; at < text.size(); ++at) {
      const char c = text[at];
      if (c == '"') is_in_string = !is_in_string;
      at += is_in_string && c == '\\' ? 1 : 0;
      if (is_in_string) continue;
      depth += c == '{' || c == '[' ? 1 : 0;
      if ((c == '}' || c == ']') && --depth == 0) return lines_.take(at + 1);
    }
    if (text.size() == max_line_bytes)
      fail(fmt::format("this record is longer than the limit of {} MiB", max_line_bytes >> 20));
  } while (lines_.read_more());
  fail("the file ends inside this record, so it may have been cut short");
}

void JsonItems::fail(std::string_view message) const { throw InputError(lines_.name(), line_, message); }

std::string within_parsers_reach(std::string_view json) {
  static const LazyRE2 token{
      R"re((?i:(\\ud[89ab]..\\ud[c-f]..)|(\\ud[89a-f]..))|\\.|(")|(NaN)|)re"
      R"re((-?Infinity|-?\d+(?:\.\d+)?[eE]\+?0*(?:30[89]|3[1-9]\d|[4-9]\d\d|[1-9]\d{3,})|-?[1-9]\d{18,}(?:\.\d+)?(?:[eE][+-]?\d+)?)|[\d.]+)re",
      RE2::Latin1};
  std::string respelt;
  std::array<re2::StringPiece, 6> found;
  const auto& [whole, pair, half_pair, quote, nan, too_large] = found;
  std::size_t done = 0;
  for (bool is_in_string = false; token->Match(json, done, json.size(), RE2::UNANCHORED, found.data(), found.size());) {
    const std::string_view text{whole.data(), whole.size()};
    respelt.append(json.data() + done, text.data());
    done = static_cast<std::size_t>(text.data() - json.data()) + text.size();
    is_in_string ^= !quote.empty();
    if (is_in_string) {
      respelt.append(half_pair.empty() ? "" : "\\").append(text);
    } else {
      respelt += !nan.empty() ? "null" : too_large.empty() ? std::string{text} : fmt::format("\"{}\"", text);
    }
  }
  return respelt.append(json.substr(done));
}

}  // namespace infuse::io
