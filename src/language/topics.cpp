#include "language/topics.hpp"

#include "language/typing.hpp"
#include "syntax/text.hpp"

namespace infuse::language {
namespace {

std::vector<std::string> levels_of(std::string_view pattern) {
  std::vector<std::string> levels(1);
  for (const char byte : pattern) {
    if (byte == '/') {
      levels.emplace_back();
    } else {
      levels.back() += byte;
    }
  }
  return levels;
}

/// It is empty for a sound level.
std::string fault_of_level(std::span<const std::string> levels, std::size_t place, const RecordInfo& record) {
  const std::string& level = levels[place];
  if (level == "#") return place + 1 == levels.size() ? "" : "'#' can only be the last level of a topic";
  if (level == "+" || level.find_first_of("+#{}") == std::string::npos) return "";

  const std::string field = level.size() > 2 ? level.substr(1, level.size() - 2) : "";
  if (level != "{" + field + "}" || field.find_first_of("{}") != std::string::npos)
    return "a field, a '+' or a '#' must be a whole level of the topic, between two slashes";
  if (std::ranges::count(levels, level) > 1) return fmt::format("this topic has '{}' twice", level);

  std::vector<std::string_view> given(record.fields.size());
  std::ranges::transform(record.fields, given.begin(), &FieldInfo::name);
  if (std::ranges::count(given, field) > 0) return "";
  return fmt::format("{} is given no field '{}'{}", record.name, field, syntax::did_you_mean(field, given));
}

}  // namespace

std::vector<std::string> check_topic(const Node& pattern, const RecordInfo& record, Symbols& symbols,
                                     syntax::Report& report) {
  constexpr std::size_t longest = 1000;
  const std::optional<Expr> text = Typing{symbols, report}.constant_of(Type::text, pattern, "a topic");
  if (!text) return {};
  if (text->text.empty() || text->text.size() > longest || syntax::printable(text->text) != text->text) {
    report.error(pattern.token.offset, fmt::format("a topic has 1 to {} bytes, and no control characters", longest));
    return {};
  }

  std::vector<std::string> levels = levels_of(text->text);
  for (std::size_t place = 0; place < levels.size(); ++place) {
    const std::string fault = fault_of_level(levels, place, record);
    if (fault.empty()) continue;
    report.error(pattern.token.offset, fault);
    break;
  }
  return levels;
}

}  // namespace infuse::language
