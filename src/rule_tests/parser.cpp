// The grammar of a file of tests.
#include "rule_tests/tree.hpp"
#include "syntax/lexing.hpp"

namespace infuse::rule_tests::tree {
namespace {

using namespace syntax;

constexpr bool is_in_text(char c) { return is_in_line(c) && c != '"' && c != '\\'; }
constexpr bool is_in_backticks(char c) { return is_in_line(c) && c != '`'; }

constexpr auto plain_name = Byte<is_letter>{} >> *Byte<is_word>{};
constexpr auto name = x3::lexeme[plain_name | ('`' >> +Byte<is_in_backticks>{} >> '`')];
constexpr auto text = x3::lexeme['"' >> *(Byte<is_in_text>{} | ('\\' >> Byte<is_in_line>{})) >> '"'];

/// It takes a duration too.
constexpr auto number =
    x3::lexeme[-x3::lit('-') >> Byte<is_digit>{} >> *(x3::lit("e-") | "e+" | Byte<is_word>{} | '.')];
constexpr auto value = text | number | keyword("true") | keyword("false") | keyword("missing");
constexpr auto moment = number | text;

/// It is the rest of the line, up to any comment.
constexpr auto payload = x3::lexeme[+(text | (!((x3::lit(' ') | '\t') >> '#') >> Byte<is_in_line>{}))];

constexpr auto line_word =
    keyword("start") | keyword("set") | keyword("at") | keyword("every") | keyword("replay") | keyword("by");

/// Parses the subject, and gives its text to the function.
constexpr auto token(const auto& subject, auto take) {
  return x3::omit[x3::raw[subject][([take](auto& context) {
    take(Token{x3::_attr(context).begin(), x3::_attr(context).end()});
  })]];
}

constexpr auto one_or_list(const auto& item) { return ('[' >> (item % ',') >> expected("',' or ']'", ']')) | item; }

/// Its parsers fill in the tests as they go. Each stands above its uses, since its type is deduced.
class Parser {
  Line& line() { return tests_.back().lines.back(); }

  auto into(Token Line::*part, const auto& subject) {
    return token(subject, [this, part](Token own) { line().*part = own; });
  }

  auto opening(const char* word) {
    return token(keyword(word), [this](Token own) { tests_.back().lines.push_back({own}); });
  }

  auto moment_into(Token Line::*part) {
    return expected(R"(a time, such as 5min or "2026-04-03 12:00")", into(part, moment));
  }

  auto field_name() {
    return token(name, [this](Token own) { line().fields.push_back({own}); });
  }

  auto field_value() {
    return expected("a number, a duration, a text in double quotes, true, false or missing",
                    token(value, [this](Token own) { line().fields.back().values.push_back(own); }));
  }

  auto fields() {
    const auto step = keyword("step") >> token(number, [this](Token own) { line().fields.back().step = own; });
    const auto field = field_name() >> expected("':'", ':') >> one_or_list(field_value()) >> -step >> -x3::lit(',');
    return expected("'{' and the record's fields", '{') >> *field >> expected("a field or '}'", '}');
  }

  auto action() {
    const auto id = into(&Line::id, text);
    const auto addition =
        &(keyword("add") >> name) >> into(&Line::change, name) >> into(&Line::target, name) >> -id >> fields();
    const auto removal = &(keyword("remove") >> name) >> into(&Line::change, name) >> into(&Line::target, name) >>
                         expected("the element's id in double quotes", id);
    const auto message = &(keyword("message") >> text) >> into(&Line::change, name) >> into(&Line::target, text) >>
                         expected("the payload", into(&Line::payload, payload));
    return expected("':'", ':') >> expected("a record type, 'message', 'add' or 'remove'",
                                            addition | removal | message | (into(&Line::target, name) >> fields()));
  }

  auto expectation() {
    const auto own = [this]() -> Expectation& { return line().expectations.back(); };
    const auto verbs = keyword("open") | keyword("closed") | keyword("quiet") | keyword("fired") | keyword("flagged") |
                       keyword("dropped");
    const auto verb = token(verbs, [this](Token word) { line().expectations.push_back({word}); });

    // A new line may start with `at` too, but then a colon follows its time.
    const auto next_line = line_word >> (moment | keyword("end") | (name >> '='));
    const auto subject = !next_line >> token(name, [own](Token word) { own().subject = word; });
    const auto key_part =
        expected("a value of the alarm's key", token(value, [own](Token word) { own().key.push_back(word); }));
    const auto time = expected("a time", token(moment, [own](Token word) { own().times.push_back(word); }));
    const auto times = keyword("at") >> !(moment >> ':') >> one_or_list(time);
    const auto key = (&x3::lit('[') | &text) >> one_or_list(key_part);
    return expected("'open', 'closed', 'quiet', 'fired', 'flagged' or 'dropped'", verb) >> -subject >> -key >> -times;
  }

  auto any_line() {
    const auto start = opening("start") >> expected("a time in double quotes", into(&Line::time, text));
    const auto set = opening("set") >> expected("a constant", field_name()) >> expected("'='", '=') >> field_value();
    const auto at = opening("at") >> moment_into(&Line::time) >> action();
    const auto every = opening("every") >> expected("a duration", into(&Line::interval, number)) >>
                       -(keyword("from") >> moment_into(&Line::time)) >>
                       -(keyword("to") >> moment_into(&Line::last_time)) >> action();
    const auto by =
        opening("by") >> (keyword("end") | moment_into(&Line::time)) >> expected("':'", ':') >> (expectation() % ',');
    const auto replay = opening("replay") >> expected("a file's name in double quotes", into(&Line::target, text));
    return start | set | at | every | replay | by;
  }

  std::vector<Test> tests_;

 public:
  std::vector<Test> parse(const char* first, const char* last) && {
    const auto title = token(text, [this](Token own) { tests_.push_back({own}); });
    const auto test = keyword("test") >> expected("the test's title in double quotes", title) >> expected("'{'", '{') >>
                      *any_line() >> expected("'at', 'every', 'replay', 'by', 'set', 'start' or '}'", '}');
    x3::phrase_parse(first, last, *test >> expected("'test'", x3::eoi), skipper);
    return std::move(tests_);
  }
};

}  // namespace

std::vector<Test> parse(Report& report) {
  const std::string_view source = report.text();
  try {
    return Parser{}.parse(source.data(), source.data() + source.size());
  } catch (const SyntaxError& error) {
    report.error(static_cast<std::size_t>(error.where - source.data()), error.message);
  }
  report.throw_if_failed();
  return {};
}

}  // namespace infuse::rule_tests::tree
