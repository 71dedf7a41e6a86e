#include "read/json/json_items.hpp"

#include <re2/re2.h>
#include <simdjson.h>

#include <array>

#include "read/error.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

/// From `a.b[0]`, `a.b.0` or the JSON Pointer `/a/b/0`, it makes `.a.b.0`.
std::string with_dots(std::string_view path) {
  static const LazyRE2 position{R"(\[(\d+|\*)\])"};
  std::string steps{path};
  if (steps.starts_with('/')) std::ranges::replace(steps, '/', '.');
  RE2::GlobalReplace(&steps, *position, R"(.\1)");
  return steps.empty() || steps.starts_with('.') ? steps : '.' + steps;
}

/// How much of the path a key or a position takes, which is nothing if the path does not go there.
std::size_t step_length(std::string_view path, std::string_view key) {
  for (const std::string_view step : {key, std::string_view{"*"}}) {
    const std::size_t length = 1 + step.size();
    if (path.substr(1).starts_with(step) && (path.size() == length || path[length] == '.')) return length;
  }
  return 0;
}

/// Finds where a value ends, and leaves all else to the parser.
class ValueScanner {
 public:
  /// It goes on from the last call, in a text that has grown. It returns the value's length, once it has ended.
  std::optional<std::size_t> scan(std::string_view text) {
    for (; scanned_ < text.size(); ++scanned_) {
      const char c = text[scanned_];
      if (is_escaped_) {
        is_escaped_ = false;
      } else if (is_in_string_) {
        is_escaped_ = c == '\\';
        is_in_string_ = c != '"';
        if (!is_in_string_ && depth_ == 0) return scanned_ + 1;
      } else if (c == '"') {
        is_in_string_ = true;
      } else if (c == '{' || c == '[') {
        ++depth_;
      } else if (depth_ == 0 && (c == ',' || c == '}' || c == ']')) {
        return scanned_;
      } else if (c == '}' || c == ']') {
        --depth_;
        if (depth_ == 0) return scanned_ + 1;
      }
    }
    return std::nullopt;
  }

  /// The text so far is gone.
  void forget_text() { scanned_ = 0; }

 private:
  std::size_t scanned_ = 0;
  std::size_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
};

}  // namespace

JsonItems::JsonItems(Lines& lines, std::string_view path) : lines_(&lines), given_path_(path), path_(with_dots(path)) {}

/// A first line that was merely cut short is followed by one that starts a record.
bool JsonItems::starts_document() {
  // An array of changes on one line is an atomic step of JSON Lines.
  static const LazyRE2 changes{R"re("(@add|@remove|changeType)"\s*:|^\[\s*\]$)re"};
  const std::string_view line = trimmed(lines_->peek());
  if (!path_.empty() || (line.starts_with('[') && !RE2::PartialMatch(line, *changes))) return true;
  if (!line.starts_with('{') || line.size() == Lines::max_peeked_bytes || ValueScanner{}.scan(line)) return false;
  if (line.ends_with('{') || line.ends_with('[')) return true;
  try {
    const std::unique_ptr<Lines> preview = lines_->preview(Lines::Reach::at_hand);
    preview->next();
    const std::string_view second = trimmed(preview->peek());
    return second.starts_with('"') || (line.ends_with("},") && second.starts_with('{'));
  } catch (const EndOfPreview&) {
    return false;
  }
}

std::optional<std::string_view> JsonItems::next() {
  if (!are_lines_) are_lines_ = !starts_document();
  while (*are_lines_) {
    const std::optional<std::string_view> line = lines_->next();
    line_ = lines_->number();
    if (!line || !is_empty(*line)) return line;
  }
  for (;;) {
    if (levels_.empty() && fruitless_document_) {
      line_ = *std::exchange(fruitless_document_, std::nullopt);
      throw BadRecord(fmt::format("--records: there is no array or object at {}", excerpt(given_path_)));
    }
    if (levels_.empty() && !next_token()) return std::nullopt;
    if (levels_.empty()) fruitless_document_ = line_;
    if (const std::optional<std::string_view> item = levels_.empty() ? enter(0) : take_item()) return item;
  }
}

/// Goes into the next value, or takes it whole if it is a record.
std::optional<std::string_view> JsonItems::enter(std::size_t path_taken) {
  const char first = require_token();
  if (first != '{' && first != '[') {
    if (levels_.empty())
      fail(fmt::format("a record must be a JSON object, and cannot start with {}", excerpt({&first, 1})));
    take_value(false);
    return std::nullopt;
  }
  if (path_taken == path_.size()) fruitless_document_.reset();
  if (path_taken == path_.size() && first == '{') return take_value(true);
  levels_.push_back({first == '{' ? '}' : ']', path_taken});
  lines_->take(1);
  return std::nullopt;
}

/// Takes the next item of the innermost level, or its end.
std::optional<std::string_view> JsonItems::take_item() {
  const Level level = levels_.back();
  const bool has_records = level.path_taken == path_.size();
  if (level.items > 0 && require_token() != level.closer) {
    if (require_token() != ',')
      fail(has_records ? "a ',' or a ']' must follow a record of an array"
                       : fmt::format("a ',' or a '{}' must follow a value", level.closer));
    lines_->take(1);
  }
  const char first = require_token();
  if (first == level.closer) {
    lines_->take(1);
    levels_.pop_back();
    return std::nullopt;
  }
  ++levels_.back().items;
  if (has_records) {
    if (first != '{' && first != '[')
      fail(fmt::format("a record must be a JSON object, and cannot start with {}", excerpt({&first, 1})));
    return take_value(true);
  }
  const std::string key = level.closer == '}' ? take_key() : std::to_string(level.items);
  if (const std::size_t length = step_length(std::string_view{path_}.substr(level.path_taken), key); length > 0)
    return enter(level.path_taken + length);
  require_token();
  take_value(false);
  return std::nullopt;
}

std::string JsonItems::take_key() {
  if (require_token() != '"') fail("a key in quotes must come here");
  const std::string_view quoted = take_value(true);
  std::string key{quoted.substr(1, quoted.size() - 2)};
  if (key.find('\\') != std::string::npos) {
    simdjson::dom::parser parser;
    std::string_view unescaped;
    if (parser.parse(quoted.data(), quoted.size()).get(unescaped) == simdjson::SUCCESS) key = unescaped;
  }
  if (require_token() != ':') fail("a ':' must follow a key");
  lines_->take(1);
  return key;
}

char JsonItems::require_token() {
  const std::optional<char> token = next_token();
  if (!token)
    fail(fmt::format("the file ends inside its {}, so it may have been cut short",
                     levels_.back().closer == ']' ? "array" : "object"));
  return *token;
}

std::optional<char> JsonItems::next_token() {
  do {
    lines_->take(std::min(lines_->ahead().find_first_not_of(white_space), lines_->ahead().size()));
  } while (lines_->ahead().empty() && lines_->read_more());
  line_ = lines_->number() + 1;
  return lines_->ahead().empty() ? std::nullopt : std::optional{lines_->ahead().front()};
}

/// A value that it need not keep may be of any length.
std::string_view JsonItems::take_value(bool keeps) {
  ValueScanner scanner;
  do {
    const std::string_view text = lines_->ahead().substr(0, max_line_bytes);
    if (const std::optional<std::size_t> length = scanner.scan(text)) return lines_->take(*length);
    if (!keeps) {
      lines_->take(text.size());
      scanner.forget_text();
    } else if (text.size() == max_line_bytes) {
      throw TooLong(lines_->name(), line_,
                    fmt::format("this record is longer than the limit of {} MiB", max_line_bytes >> 20));
    }
  } while (lines_->read_more());
  fail(fmt::format("the file ends inside this {}, so it may have been cut short", keeps ? "record" : "value"));
}

void JsonItems::fail(std::string_view message) const { throw InputError(lines_->name(), line_, message); }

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
