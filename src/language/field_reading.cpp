#include "language/field_reading.hpp"

#include <array>

#include "base/calendar.hpp"
#include "language/typing.hpp"

#include "base/time_format.hpp"
#include "syntax/numbers.hpp"

namespace infuse::language {
namespace {

class ReadingChecker {
 public:
  ReadingChecker(const FieldInfo& field, bool has_topics, Symbols& symbols, syntax::Report& report)
      : field_(field), has_topics_(has_topics), symbols_(symbols), report_(report) {}

  void add(const ReadingClause& clause) {
    const std::string_view word = clause.word.text;
    if (word == "from") {
      for (const Node& source : clause.values) add_source(source);
    } else if (word == "missing") {
      for (const Node& value : clause.values) add_missing(value);
    } else if (field_.type != Type::time) {
      report_.error(clause.word.offset, fmt::format("'{}' says how to read a time, and '{}' is {}", word, field_.name,
                                                    base::a_name_of(field_.type)));
    } else if (word == "format") {
      set_format(clause.values.front());
    } else if (word == "zone") {
      set_zone(clause.values.front());
    } else {
      set_unit(clause.values.front());
    }
    if (!reading_.time_format.empty() && reading_.time_unit && (word == "format" || word == "unit"))
      report_.error(clause.word.offset,
                    "a time has a 'format' if it is a date, or a 'unit' if it is a count, not both");
  }

  FieldReading take() { return std::move(reading_); }

 private:
  /// A bare word is more likely to have lost its quotes than to be a misspelt constant.
  bool lacks_quotes(const Node& node) {
    if (node.kind != Node::Kind::name || symbols_.constant_names.find(node.token.text)) return false;
    report_.error(node.token.offset,
                  fmt::format(R"(there is no constant '{0}'; a text needs quotes, as in "{0}")", node.token.text));
    return true;
  }

  std::optional<std::string> text_of(const Node& node, std::string_view what) {
    if (lacks_quotes(node)) return std::nullopt;
    const std::optional<Expr> text = Typing{symbols_, report_}.constant_of(Type::text, node, what);
    return text ? std::optional{text->text} : std::nullopt;
  }

  void add_source(const Node& node) {
    using enum FieldReading::MessagePart;
    const std::string_view word = node.token.text;
    const bool is_bare_word = node.kind == Node::Kind::name && !symbols_.constant_names.find(word);
    if (reading_.from_message != none) {
      report_.error(node.token.offset, "every message has 'received' and 'payload', so this would never be tried");
    } else if (!is_bare_word || (word != "received" && word != "payload")) {
      reading_.from.push_back(text_of(node, "a column").value_or(""));
    } else if (!has_topics_) {
      report_.error(
          node.token.offset,
          fmt::format(R"(only a record that comes from a topic has '{0}'; a column needs quotes, as in "{0}")", word));
    } else if (word == "received" && field_.type != Type::time) {
      report_.error(node.token.offset,
                    fmt::format("'received' is a time, and '{}' is {}", field_.name, base::a_name_of(field_.type)));
    } else {
      reading_.from_message = word == "received" ? received : payload;
    }
  }

  void add_missing(const Node& node) {
    if (lacks_quotes(node)) return;
    const std::optional<Expr> value = Typing{symbols_, report_}.constant_term(node, "what follows 'missing'");
    if (!value) return;
    if (value->type == Type::text) {
      reading_.missing_words.push_back(value->text);
      const std::optional<double> number = syntax::parse_all<double>(value->text);
      if (field_.type != Type::text && number) reading_.missing_numbers.push_back(*number);
    } else if (!base::is_number(value->type)) {
      report_.error(start_of(node).offset, "'missing' takes numbers and texts");
    } else if (field_.type == Type::text) {
      reading_.missing_words.push_back(to_string(value->value()));
    } else {
      reading_.missing_numbers.push_back(value->value().get<double>());
    }
  }

  void set_format(const Node& node) {
    const std::optional<std::string> format = text_of(node, "a format");
    if (!format) return;
    try {
      reading_.time_format = base::TimeFormat{*format}.text();
    } catch (const UsageError& fault) {
      report_.error(node.token.offset, fault.what());
    }
  }

  void set_zone(const Node& node) {
    const std::optional<std::string> zone = text_of(node, "a time zone");
    if (!zone) return;
    reading_.time_zone = *zone;
    if (base::find_zone(*zone) || base::parse_offset(*zone)) return;
    report_.error(
        node.token.offset,
        fmt::format(R"(this machine's tz database has no zone {:.80}; a zone is like "Europe/Berlin" or "+01:00")",
                    to_string(Value{*zone})));
  }

  void set_unit(const Node& node) {
    constexpr std::array<std::string_view, 5> names{"s", "ms", "us", "ns", "excel"};
    const auto* const name = std::ranges::find(names, node.token.text);
    if (name == names.end()) {
      report_.error(node.token.offset, "expected s, ms, us, ns or excel, with no quotes");
    } else {
      reading_.time_unit = static_cast<TimeUnit>(name - names.begin());
    }
  }

  const FieldInfo& field_;
  bool has_topics_;
  Symbols& symbols_;
  syntax::Report& report_;
  FieldReading reading_;
};

}  // namespace

FieldReading check_reading(std::span<const ReadingClause> clauses, const FieldInfo& field, bool has_topics,
                           Symbols& symbols, syntax::Report& report) {
  ReadingChecker checker{field, has_topics, symbols, report};
  for (const ReadingClause& clause : clauses) {
    const auto is_namesake = [&clause](const ReadingClause& other) { return other.word.text == clause.word.text; };
    if (&*std::ranges::find_if(clauses, is_namesake) == &clause) {
      checker.add(clause);
    } else {
      report.error(clause.word.offset, fmt::format("the field already has a '{}'", clause.word.text));
    }
  }
  return checker.take();
}

}  // namespace infuse::language
