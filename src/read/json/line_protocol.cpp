#include "read/json/line_protocol.hpp"

#include "read/error.hpp"
#include "read/fields/numbers.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

using syntax::json_quoted;

class PointParser {
 public:
  /// If `members` is given, parsing lists them there.
  explicit PointParser(std::string_view line, std::vector<PointMember>* members = nullptr)
      : line_(line), rest_(trimmed(line)), members_(members) {}

  std::string as_json() {
    std::string json = R"({"name":)" + json_quoted(take_until(", "));
    json += R"(,"tags":{)";
    for (std::string_view comma; take(','); comma = ",") {
      json.append(comma).append(take_key(false));
      json += json_quoted(take_until(", "));
      end_member();
    }
    json += R"(},"fields":{)";
    if (!take_spaces()) fail("a space and fields must follow the measurement and its tags");
    do {
      json += take_key(true);
      json += take_value() + ',';
      end_member();
    } while (take(','));
    json.back() = '}';
    if (rest_.empty()) return json + '}';
    const std::optional<std::int64_t> time = take_spaces() ? parse_all<std::int64_t>(rest_) : std::nullopt;
    if (!time) fail(fmt::format("a time must follow the fields, as a whole number, and not {}", excerpt(rest_)));
    has_time_ = true;
    return fmt::format(R"({},"timestamp":{}}})", json, *time);
  }

  [[nodiscard]] bool has_time() const { return has_time_; }

 private:
  [[noreturn]] static void fail(std::string_view fault) {
    throw BadRecord(fmt::format("this is no point of the line protocol: {}", fault));
  }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_spaces() {
    const bool has_some = rest_.starts_with(' ');
    rest_ = trimmed(rest_);
    return has_some;
  }

  /// A backslash escapes the characters that mean something here, and is otherwise a character like any other.
  std::string take_until(std::string_view ends, std::string_view escaped = ", =\\") {
    std::string text;
    while (!rest_.empty() && ends.find(rest_.front()) == std::string_view::npos) {
      if (rest_.size() > 1 && rest_[0] == '\\' && escaped.find(rest_[1]) != std::string_view::npos)
        rest_.remove_prefix(1);
      text += rest_.front();
      rest_.remove_prefix(1);
    }
    return text;
  }

  [[nodiscard]] std::size_t place() const { return static_cast<std::size_t>(rest_.data() - line_.data()); }

  void end_member() {
    if (members_ != nullptr) members_->back().end = place();
  }

  std::string take_key(bool is_field) {
    const std::size_t begin = place();
    const std::string key = take_until("=, ");
    if (members_ != nullptr) members_->push_back({key, is_field, begin, begin});
    if (key.empty() || !take('=')) fail(fmt::format("expected NAME=VALUE, not {}", excerpt(key)));
    return json_quoted(key) + ':';
  }

  std::string take_value() {
    if (take('"')) {
      const std::string text = take_until("\"", "\"\\");
      if (!take('"')) fail("a text has no closing quote");
      return json_quoted(text);
    }
    std::string word = take_until(", ");
    if (is_one_of(word, {"t", "true"})) return "true";
    if (is_one_of(word, {"f", "false"})) return "false";
    if (word.size() > 1 && (word.ends_with('i') || word.ends_with('u')) && is_digit(word[word.size() - 2]))
      word.pop_back();
    if (word.empty()) fail("a field has no value");

    // As a string, a number is read like a cell, whichever way it is spelt.
    return json_quoted(word);
  }

  std::string_view line_;
  std::string_view rest_;
  std::vector<PointMember>* members_;
  bool has_time_ = false;
};

}  // namespace

bool is_point(std::string_view line) {
  line = trimmed(line);
  return !line.empty() && !line.starts_with('#') && !line.starts_with("CREATE DATABASE ");
}

std::string point_as_json(std::string_view line) { return PointParser{line}.as_json(); }

std::vector<PointMember> members_of_point(std::string_view line) {
  std::vector<PointMember> members;
  PointParser{line, &members}.as_json();
  return members;
}

bool starts_with_line_protocol(const Lines& lines) try {
  const std::unique_ptr<Lines> preview = lines.preview(Lines::Reach::waiting);
  while (const std::optional<std::string_view> line = preview->next()) {
    if (!is_point(*line)) continue;
    PointParser parser{*line};
    parser.as_json();
    return parser.has_time();
  }
  return false;
} catch (const BadRecord&) {
  return false;
} catch (const EndOfPreview&) {
  return false;
}

}  // namespace infuse::io
