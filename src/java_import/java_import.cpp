#include "java_import/java_import.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <map>
#include <set>

#include <infuse/rules.hpp>

#include "java_import/xml_file.hpp"
#include "read/error.hpp"
#include "read/text.hpp"

#include "syntax/text.hpp"

namespace infuse::io {
namespace {

constexpr std::size_t max_formula_depth = 60;

/// As a rule file spells it.
std::string name_in(const XmlFile& file, XmlNode node, std::string_view name) {
  if (name.empty() || syntax::printable(name, "`") != name)
    file.fail(node, fmt::format("{} cannot be a name", excerpt(name)));
  const auto in_word = [](char c) { return is_digit(c) || c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z'); };
  const bool reserved = is_one_of(name, {"forall", "exists", "in", "not", "and", "or", "implies", "true", "false"});
  const bool plain = std::ranges::all_of(name, in_word) && !is_digit(name.front()) && !reserved;
  return plain ? std::string{name} : fmt::format("`{}`", name);
}

class Importer {
 public:
  explicit Importer(const JavaProject& project)
      : project_(project),
        rules_(project.rules, "rules"),
        patterns_(project.patterns, "patterns"),
        defined_(project.definitions ? Rules::parse(project.definitions->text, project.definitions->name)
                                     : Rules::parse("")) {
    if (defined_.records().size() > 1)
      throw InputError(project.definitions->name, 0, "declare one record type, as the Java tool has");
    if (!defined_.records().empty()) record_ = name_in(patterns_, {}, defined_.records().front().name);
  }

  std::string translate() {
    std::string contexts, constraints, text;
    for (const XmlNode pattern : patterns_.children(patterns_.root(), "pattern")) contexts += context(pattern);
    for (const XmlNode rule : rules_.children(rules_.root(), "rule")) {
      constraints += fmt::format("constraint {}:\n  {}\n", name_in(rules_, rule, rules_.text(rule, "id")),
                                 formula(operands(rules_.child(rule, "formula"), 1, 1).front(), 0));
    }
    // Whatever it meant would be lost.
    if (const std::string unread = rules_.unread() + patterns_.unread(); !unread.empty())
      throw ReadError(unread + "the Java INFUSE's files do not have these, so they cannot be imported");
    if (project_.definitions) text = project_.definitions->text + '\n';
    if (defined_.records().empty()) {
      if (!project_.managed) keys_.insert(keys_.begin(), "timestamp: time");
      text += fmt::format("# Add the fields that the predicates read.\nrecord {} {{ {} }}\n\n", record_,
                          fmt::join(keys_, ", "));
    }
    for (const auto& [name, parameters] : externs_) text += fmt::format("extern predicate {}({})\n", name, parameters);
    return fmt::format("{}{}{}\n{}", text, externs_.empty() ? "" : "\n", contexts, constraints);
  }

 private:
  std::string context(XmlNode pattern) {
    const std::string name = name_in(patterns_, pattern, patterns_.text(pattern, "id"));
    contexts_.insert(name);
    const XmlNode freshness = patterns_.find(pattern, "freshness"), matcher = patterns_.find(pattern, "matcher");
    if (project_.managed) {
      patterns_.pass_over(freshness);
      patterns_.pass_over(matcher);
    }
    if (project_.managed || (!freshness && !matcher)) return fmt::format("context {} of {} managed\n", name, record_);
    return fmt::format("context {} of {}{} keep {}\n", name, record_, matcher ? " where " + where(matcher) : "",
                       freshness ? window(freshness) : "all");
  }

  [[nodiscard]] std::string window(XmlNode freshness) const {
    const std::string type = patterns_.text(freshness, "type"), value = patterns_.text(freshness, "value");
    std::int64_t amount = 0;
    if (std::from_chars(value.data(), value.data() + value.size(), amount).ptr != value.data() + value.size() ||
        amount <= 0) {
      patterns_.fail(freshness, fmt::format("the freshness {} is not a positive whole number", excerpt(value)));
    }
    if (type == "number") return fmt::format("last {}", amount);
    if (type != "time")
      patterns_.fail(freshness, fmt::format("unknown freshness type {}; use time or number", excerpt(type)));
    return to_string(std::chrono::milliseconds{amount});
  }

  std::string where(XmlNode matcher) {
    const std::string type = patterns_.text(matcher, "type");
    if (type == "function") {
      std::vector<std::string> values;
      for (const XmlNode argument : patterns_.children(patterns_.find(matcher, "extraArgumentList")))
        values.push_back(patterns_.whole_text(argument));
      return call(patterns_, matcher, patterns_.text(matcher, "functionName"), {"this"}, values);
    }
    if (type != "primaryKey")
      patterns_.fail(matcher, fmt::format("unknown matcher type {}; use function or primaryKey", excerpt(type)));
    const std::string key = patterns_.text(matcher, "primaryKey");
    const std::string field = name_in(patterns_, matcher, key);
    Type key_type = Type::text;
    if (defined_.records().empty()) {
      if (std::ranges::count(keys_, field + ": text?") == 0) keys_.push_back(field + ": text?");
    } else {
      const std::vector<FieldInfo>& fields = defined_.records().front().fields;
      const auto declared = std::ranges::find(fields, key, &FieldInfo::name);
      if (declared == fields.end())
        patterns_.fail(matcher, fmt::format("the record {} has no field {}", record_, excerpt(key)));
      key_type = declared->type;
    }
    std::vector<std::string> values;
    for (const XmlNode value : patterns_.children(patterns_.find(matcher, "optionalValueList")))
      values.push_back(literal(patterns_, value, patterns_.whole_text(value), key_type));
    return fmt::format("{} in [{}]", field, fmt::join(values, ", "));
  }

  std::string formula(XmlNode node, std::size_t depth) {
    if (depth > max_formula_depth)
      rules_.fail(node, fmt::format("nested more deeply than the limit of {} levels", max_formula_depth));
    const std::string_view kind = XmlFile::name_of(node);
    if (kind == "bfunc" || kind == "bfunction")
      return call(rules_, node, rules_.attribute(node, "name"), variables(node), {});
    if (kind == "forall" || kind == "exists") {
      const std::string context = name_in(rules_, node, rules_.attribute(node, "in"));
      if (!contexts_.contains(context))
        rules_.fail(node, fmt::format("{} has no pattern {}", project_.patterns.name, excerpt(context)));
      return fmt::format("{} {} in {}: {}", kind, name_in(rules_, node, rules_.attribute(node, "var")), context,
                         formula(operands(node, 1, 1).front(), depth + 1));
    }
    if (!is_one_of(kind, {"not", "and", "or", "implies"})) rules_.fail(node, fmt::format("unknown formula <{}>", kind));
    std::vector<std::string> parts;
    for (const XmlNode operand :
         kind == "not" ? operands(node, 1, 1) : operands(node, 2, kind == "implies" ? 2 : SIZE_MAX)) {
      const bool bare = XmlFile::name_of(operand).starts_with("bfunc") || XmlFile::name_of(operand) == "not";
      parts.push_back(fmt::format(fmt::runtime(bare ? "{}" : "({})"), formula(operand, depth + 1)));
    }
    return kind == "not" ? "not " + parts.front() : fmt::format("{}", fmt::join(parts, fmt::format(" {} ", kind)));
  }

  [[nodiscard]] std::vector<XmlNode> operands(XmlNode node, std::size_t fewest, std::size_t most) const {
    std::vector<XmlNode> found = rules_.children(node);
    if (found.size() < fewest || found.size() > most)
      rules_.fail(node, fmt::format("<{}> takes {}, not {}", XmlFile::name_of(node),
                                    fewest == 1 ? "one formula" : "two formulas", found.size()));
    return found;
  }

  /// By their `pos`, whether that is spelt `2` or `var2`.
  [[nodiscard]] std::vector<std::string> variables(XmlNode function) const {
    std::multimap<std::pair<std::size_t, std::string>, std::string> by_position;
    for (const XmlNode parameter : rules_.children(function)) {
      const std::string position = rules_.find_attribute(parameter, "pos").value_or("");
      by_position.emplace(std::pair{position.size(), position},
                          name_in(rules_, parameter, rules_.attribute(parameter, "var")));
    }
    std::vector<std::string> names(by_position.size());
    std::ranges::transform(by_position, names.begin(), [](const auto& parameter) { return parameter.second; });
    return names;
  }

  std::string call(const XmlFile& document, XmlNode node, std::string_view function, std::vector<std::string> arguments,
                   const std::vector<std::string>& values) {
    const std::string name = name_in(document, node, function);
    const std::size_t records = arguments.size(), count = records + values.size();
    const auto defined = std::ranges::find(defined_.predicates(), function, &PredicateInfo::name);
    if (defined == defined_.predicates().end()) {
      std::vector<std::string> parameters;
      for (std::size_t i = 0; i < count; ++i)
        parameters.push_back(i < records ? fmt::format("v{}: {}", i + 1, record_)
                                         : fmt::format("argument{}: text", i - records + 1));
      const std::string signature = fmt::format("{}", fmt::join(parameters, ", "));
      if (externs_.try_emplace(name, signature).first->second != signature)
        document.fail(node, fmt::format("{} is used elsewhere with other arguments", excerpt(function)));
    } else if (defined->parameters.size() != count) {
      document.fail(node, fmt::format("{} is defined with {} parameters, but is given {}", excerpt(function),
                                      defined->parameters.size(), count));
    }
    for (const std::string_view value : values) {
      const Type type = defined == defined_.predicates().end()
                            ? Type::text
                            : defined->parameters[arguments.size()].value_or(Type::text);
      arguments.push_back(literal(document, node, value, type));
    }
    return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  }

  static std::string literal(const XmlFile& document, XmlNode node, std::string_view value, Type type) {
    if (type == Type::text) return syntax::json_quoted(value);
    value = without_white_space(value);
    const auto harmless = [](char c) {
      return is_digit(c) || c == '.' || c == '-' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
    };
    if (value.empty() || !std::ranges::all_of(value, harmless))
      document.fail(node, fmt::format("{} is not of its declared type", excerpt(value)));
    return std::string{value};
  }

  const JavaProject& project_;
  XmlFile rules_;
  XmlFile patterns_;
  Rules defined_;
  std::string record_ = "Context";
  std::vector<std::string> keys_;  // the fields of that record, when no definitions declare it
  std::set<std::string> contexts_;
  std::map<std::string, std::string> externs_;
};

}  // namespace

std::string import_java(const JavaProject& project) {
  std::string text = Importer{project}.translate();
  Rules::parse(text, project.rules.name + " (as imported)");
  return text;
}

}  // namespace infuse::io
