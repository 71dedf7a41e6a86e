#include "io/java_import.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <map>
#include <pugixml.hpp>
#include <set>

#include <infuse/detail/text.hpp>
#include <infuse/rules.hpp>

#include "io/error.hpp"
#include "io/text.hpp"

namespace infuse::io {
namespace {

using pugi::xml_node;

constexpr std::size_t max_formula_depth = 60;

/// An XML file that can say where a node is.
class Document {
 public:
  Document(const SourceFile& file, const char* root, const char* item) : file_(file) {
    if (file.text.size() > detail::max_source_bytes) {
      throw InputError(file.name, 0,
                       fmt::format("the file is larger than the limit of {} MiB", detail::max_source_bytes >> 20));
    }
    const pugi::xml_parse_result result =
        xml_.load_buffer(file.text.data(), file.text.size(), pugi::parse_default | pugi::parse_trim_pcdata);
    if (!result)
      throw InputError(file.name, line_at(result.offset), fmt::format("not well-formed XML: {}", result.description()));
    if (!xml_.child(root)) fail(xml_.document_element(), fmt::format("expected <{}>", root));
    items_ = children(xml_.child(root));
    for (const xml_node node : items_) {
      if (node.name() != std::string_view{item}) fail(node, fmt::format("expected <{}>, not <{}>", item, node.name()));
    }
  }

  [[nodiscard]] const std::vector<xml_node>& items() const { return items_; }

  [[noreturn]] void fail(xml_node node, const std::string& message) const {
    throw InputError(file_.name, line_at(node.offset_debug()), message);
  }

  [[nodiscard]] xml_node child(xml_node node, const char* name) const {
    if (!node.child(name)) fail(node, fmt::format("<{}> needs <{}>", node.name(), name));
    return node.child(name);
  }

  [[nodiscard]] std::string_view text(xml_node node, const char* name) const { return child(node, name).child_value(); }

  [[nodiscard]] std::string_view attribute(xml_node node, const char* name) const {
    if (!node.attribute(name)) fail(node, fmt::format("<{}> needs the attribute '{}'", node.name(), name));
    return trimmed(node.attribute(name).value());
  }

  /// As a rule file spells it.
  [[nodiscard]] std::string name(xml_node node, std::string_view name) const {
    if (name.empty() || detail::printable(name, "`") != name)
      fail(node, fmt::format("{} cannot be a name", excerpt(name)));
    const auto in_word = [](char c) { return is_digit(c) || c == '_' || (to_lower(c) >= 'a' && to_lower(c) <= 'z'); };
    const bool reserved = is_one_of(name, {"forall", "exists", "in", "not", "and", "or", "implies", "true", "false"});
    const bool plain = std::ranges::all_of(name, in_word) && !is_digit(name.front()) && !reserved;
    return plain ? std::string{name} : fmt::format("`{}`", name);
  }

  static std::vector<xml_node> children(xml_node node) {
    std::vector<xml_node> elements;
    std::copy_if(node.begin(), node.end(), std::back_inserter(elements),
                 [](xml_node child) { return child.type() == pugi::node_element; });
    return elements;
  }

 private:
  [[nodiscard]] std::uint64_t line_at(std::ptrdiff_t offset) const {
    const std::string_view before =
        std::string_view{file_.text}.substr(0, static_cast<std::size_t>(std::max<std::ptrdiff_t>(offset, 0)));
    return static_cast<std::uint64_t>(std::ranges::count(before, '\n')) + 1;
  }

  const SourceFile& file_;
  pugi::xml_document xml_;
  std::vector<xml_node> items_;
};

class Importer {
 public:
  explicit Importer(const JavaProject& project)
      : project_(project),
        rules_(project.rules, "rules", "rule"),
        patterns_(project.patterns, "patterns", "pattern"),
        defined_(project.definitions ? Rules::parse(project.definitions->text, project.definitions->name)
                                     : Rules::parse("")) {
    if (defined_.records().size() > 1)
      throw InputError(project.definitions->name, 0, "declare one record type, as the Java tool has");
    if (!defined_.records().empty()) record_ = patterns_.name({}, defined_.records().front().name);
  }

  std::string translate() {
    std::string contexts, constraints, text;
    for (const xml_node pattern : patterns_.items()) contexts += context(pattern);
    for (const xml_node rule : rules_.items()) {
      constraints += fmt::format("constraint {}:\n  {}\n", rules_.name(rule, rules_.text(rule, "id")),
                                 formula(operands(rules_.child(rule, "formula"), 1, 1).front(), 0));
    }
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
  std::string context(xml_node pattern) {
    const std::string name = patterns_.name(pattern, patterns_.text(pattern, "id"));
    contexts_.insert(name);
    const xml_node freshness = pattern.child("freshness"), matcher = pattern.child("matcher");
    if (project_.managed || (!freshness && !matcher)) return fmt::format("context {} of {} managed\n", name, record_);
    return fmt::format("context {} of {}{} keep {}\n", name, record_, matcher ? " where " + where(matcher) : "",
                       freshness ? window(freshness) : "all");
  }

  [[nodiscard]] std::string window(xml_node freshness) const {
    const std::string_view type = patterns_.text(freshness, "type"), value = patterns_.text(freshness, "value");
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

  std::string where(xml_node matcher) {
    const std::string_view type = patterns_.text(matcher, "type");
    if (type == "function") {
      std::vector<std::string_view> values;
      for (const xml_node argument : Document::children(matcher.child("extraArgumentList")))
        values.emplace_back(argument.child_value());
      return call(patterns_, matcher, patterns_.text(matcher, "functionName"), {"this"}, values);
    }
    if (type != "primaryKey")
      patterns_.fail(matcher, fmt::format("unknown matcher type {}; use function or primaryKey", excerpt(type)));
    const std::string_view key = patterns_.text(matcher, "primaryKey");
    const std::string field = patterns_.name(matcher, key);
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
    for (const xml_node value : Document::children(matcher.child("optionalValueList")))
      values.push_back(literal(patterns_, value, value.child_value(), key_type));
    return fmt::format("{} in [{}]", field, fmt::join(values, ", "));
  }

  std::string formula(xml_node node, std::size_t depth) {
    if (depth > max_formula_depth)
      rules_.fail(node, fmt::format("nested more deeply than the limit of {} levels", max_formula_depth));
    const std::string_view kind = node.name();
    if (kind == "bfunc" || kind == "bfunction")
      return call(rules_, node, rules_.attribute(node, "name"), variables(node), {});
    if (kind == "forall" || kind == "exists") {
      const std::string context = rules_.name(node, rules_.attribute(node, "in"));
      if (!contexts_.contains(context))
        rules_.fail(node, fmt::format("{} has no pattern {}", project_.patterns.name, excerpt(context)));
      return fmt::format("{} {} in {}: {}", kind, rules_.name(node, rules_.attribute(node, "var")), context,
                         formula(operands(node, 1, 1).front(), depth + 1));
    }
    if (!is_one_of(kind, {"not", "and", "or", "implies"})) rules_.fail(node, fmt::format("unknown formula <{}>", kind));
    std::vector<std::string> parts;
    for (const xml_node operand :
         kind == "not" ? operands(node, 1, 1) : operands(node, 2, kind == "implies" ? 2 : SIZE_MAX)) {
      const bool bare =
          std::string_view{operand.name()}.starts_with("bfunc") || operand.name() == std::string_view{"not"};
      parts.push_back(fmt::format(fmt::runtime(bare ? "{}" : "({})"), formula(operand, depth + 1)));
    }
    return kind == "not" ? "not " + parts.front() : fmt::format("{}", fmt::join(parts, fmt::format(" {} ", kind)));
  }

  [[nodiscard]] std::vector<xml_node> operands(xml_node node, std::size_t fewest, std::size_t most) const {
    std::vector<xml_node> found = Document::children(node);
    if (found.size() < fewest || found.size() > most)
      rules_.fail(node, fmt::format("<{}> takes {}, not {}", node.name(), fewest == 1 ? "one formula" : "two formulas",
                                    found.size()));
    return found;
  }

  /// By their `pos`, whether that is spelt `2` or `var2`.
  [[nodiscard]] std::vector<std::string> variables(xml_node function) const {
    std::vector<xml_node> parameters = Document::children(function);
    std::ranges::stable_sort(parameters, {}, [](xml_node parameter) {
      const std::string_view position = trimmed(parameter.attribute("pos").value());
      return std::pair{position.size(), position};
    });
    std::vector<std::string> names(parameters.size());
    std::ranges::transform(parameters, names.begin(), [this](xml_node parameter) {
      return rules_.name(parameter, rules_.attribute(parameter, "var"));
    });
    return names;
  }

  std::string call(const Document& document, xml_node node, std::string_view function,
                   std::vector<std::string> arguments, const std::vector<std::string_view>& values) {
    const std::string name = document.name(node, function);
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

  static std::string literal(const Document& document, xml_node node, std::string_view value, Type type) {
    if (type == Type::text) return detail::json_quoted(value);
    const auto harmless = [](char c) {
      return is_digit(c) || c == '.' || c == '-' || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
    };
    if (value.empty() || !std::ranges::all_of(value, harmless))
      document.fail(node, fmt::format("{} is not of its declared type", excerpt(value)));
    return std::string{value};
  }

  const JavaProject& project_;
  Document rules_;
  Document patterns_;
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
