// The grammar of the rule language, in Spirit X3.
//
// Formulas and terms are one expression grammar, so no parenthesis is ever parsed twice. Expressions are built on a
// stack by the actions, and every alternative is settled by its first token, so no action is ever undone. The grammar
// is all constexpr, so that an application can load rules before `main`.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>

#include "language/hints.hpp"
#include "language/syntax_tree.hpp"
#include "syntax/lexing.hpp"

#include "syntax/text.hpp"

namespace infuse::language {
namespace {

namespace x3 = syntax::x3;
using syntax::Byte;
using syntax::expected;
using syntax::first_word;
using syntax::nested;
using syntax::SyntaxError;

/// What the actions build.
class Builder {
 public:
  /// The text stands from `first` to at most `last` in its file.
  Builder(std::string_view text, std::size_t first, std::size_t last) : text_(text), first_(first), last_(last) {}

  /// The token that was just parsed, or its ASCII spelling.
  Token token;
  Declaration declaration;

  void saw(const char* begin, std::string_view text) { token = {text, offset_of(begin)}; }
  [[nodiscard]] std::size_t offset_of(const char* at) const {
    return std::min(first_ + static_cast<std::size_t>(at - text_.data()), last_);
  }

  void leaf(Node::Kind kind) { stack_.push_back({kind, token}); }

  /// Makes the finished node on top the last child of the one below it.
  void adopt() {
    Node child = pop();
    Node& parent = stack_.back();
    parent.height = std::max(parent.height, child.height + 1);
    parent.children.push_back(std::move(child));
    if (parent.height > max_height) {
      throw SyntaxError{text_.data() + (parent.token.offset - std::min(first_, parent.token.offset)),
                        fmt::format("nested more deeply than the limit of {} operations", max_height)};
    }
  }

  /// Starts a node whose first child is the one on top. A chain of `and` or of `or` is one node.
  void wrap(Node::Kind kind) {
    const bool chains = kind == Node::Kind::operation && (token.text == "and" || token.text == "or");
    if (chains && stack_.back().kind == kind && stack_.back().token.text == token.text) return;
    stack_.insert(stack_.end() - 1, {kind, token});
    adopt();
  }

  /// Starts the next quantifier of `forall a in A, b in B`.
  void repeat_quantifier() { stack_.push_back({Node::Kind::quantifier, stack_.back().token}); }

  void close_parentheses() {
    if (stack_.back().children.size() == 1) stack_.push_back(std::move(pop().children.front()));
  }

  Node& top() { return stack_.back(); }

  Node pop() {
    Node node = std::move(stack_.back());
    stack_.pop_back();
    return node;
  }

 private:
  std::string_view text_;
  std::size_t first_;
  std::size_t last_;
  std::vector<Node> stack_;
};

/// Runs `action(builder)` and consumes nothing.
template <typename Action>
constexpr auto then(Action action) {
  return x3::eps[([action](auto& context) { action(x3::get<Builder>(context)); })];
}

/// Parses `subject` with no skipping inside, and leaves it in `builder.token`.
template <typename Subject>
constexpr auto token(const Subject& subject, const char* spelling = nullptr) {
  return x3::raw[x3::lexeme[subject]][([spelling](auto& context) {
    const auto& raw = x3::_attr(context);
    x3::get<Builder>(context).saw(raw.begin(), spelling ? spelling : std::string_view{raw.begin(), raw.end()});
  })];
}

/// A letter outside ASCII. Punctuation and symbols, such as ∀ or a typographic quote, are none.
struct ForeignLetter : x3::parser<ForeignLetter> {
  using attribute_type = x3::unused_type;
  static constexpr bool has_attribute = false;

  bool parse(const char*& first, const char* const& last, const auto&, const auto&, const auto&) const {
    const char* after = first;
    const auto code = first == last ? 0 : boost::locale::utf::utf_traits<char>::decode(after, last);
    const bool symbol = code == U'×' || code == U'÷' || (code >= 0x2000 && code <= 0x303F) || code == 0xFEFF;
    if (code < 0xC0 || symbol) return false;
    first = after;
    return true;
  }
};

constexpr bool in_backticks(char c) { return c != '`'; }
constexpr bool in_string(char c) { return c != '"' && c != '\\' && syntax::is_in_line(c); }

constexpr auto word_part = Byte<syntax::is_word>{} | ForeignLetter{};
constexpr auto digits = +Byte<syntax::is_digit>{};

constexpr auto word(const char* text) { return token(x3::lit(text) >> !word_part, text); }
constexpr auto word(const char* text, const char* symbol) { return word(text) | token(x3::lit(symbol), text); }
constexpr auto sign(const char* text) { return token(x3::lit(text), text); }

constexpr x3::rule<struct ReservedTag> reserved{"reserved"};
constexpr x3::rule<struct AnyNameTag> any_name{"any_name"};
constexpr x3::rule<struct NameTag> name{"name"};
constexpr x3::rule<struct NumberTag> number{"number"};
constexpr x3::rule<struct StringTag> string{"string"};
constexpr x3::rule<struct ExpressionTag> expression{"expression"};
constexpr x3::rule<struct DisjunctionTag> disjunction{"disjunction"};
constexpr x3::rule<struct ConjunctionTag> conjunction{"conjunction"};
constexpr x3::rule<struct NegationTag> negation{"negation"};
constexpr x3::rule<struct ComparisonTag> comparison{"comparison"};
constexpr x3::rule<struct SumTag> sum{"sum"};
constexpr x3::rule<struct ProductTag> product{"product"};
constexpr x3::rule<struct OperandTag> operand{"operand"};
constexpr x3::rule<struct QuantifiedTag> quantified{"quantified"};
constexpr x3::rule<struct ParenthesesTag> parentheses{"parentheses"};
constexpr x3::rule<struct ItemsTag> items{"items"};
constexpr x3::rule<struct RangeTag> range{"range"};
constexpr x3::rule<struct WhereTag> where{"where"};
constexpr x3::rule<struct ArgumentsTag> arguments{"arguments"};
constexpr x3::rule<struct NextIsDeclaredTag> next_is_declared{"next_is_declared"};
constexpr x3::rule<struct ReadingValueTag> reading_value{"reading_value"};
constexpr x3::rule<struct ReadingClauseTag> reading_clause{"reading_clause"};
constexpr x3::rule<struct TypedNameTag> typed_name{"typed_name"};
constexpr x3::rule<struct WindowClauseTag> window_clause{"window_clause"};
constexpr x3::rule<struct SeriesWindowTag> series_window{"series_window"};
constexpr x3::rule<struct CheckTag> check{"check"};
constexpr x3::rule<struct AlarmTag> alarm{"alarm"};
constexpr x3::rule<struct DeclarationTag> declaration{"declaration"};

constexpr auto reserved_def =
    x3::lexeme[(x3::lit("forall") | "exists" | "in" | "not" | "and" | "or" | "implies" | "true" | "false") >>
               !word_part];
constexpr auto any_name_def =
    token((Byte<syntax::is_letter>{} | ForeignLetter{}) >> *word_part) |
    (token('`' >> *Byte<in_backticks>{} >> expected("a closing backtick", '`')) >>
     then([](Builder& b) { b.token.text = b.token.text.substr(1, b.token.text.size() - 2); }));
constexpr auto name_def = !reserved >> any_name;
constexpr auto number_def =
    token(digits >> -('.' >> digits) >> -((x3::lit('e') | 'E') >> -(x3::lit('+') | '-') >> digits) >> *word_part);
constexpr auto string_def =
    token('"' >> *(Byte<in_string>{} | ('\\' >> Byte<syntax::is_in_line>{})) >> expected("a closing quote", '"'));

template <Node::Kind Kind>
constexpr auto leaf = then([](Builder& b) { b.leaf(Kind); });
template <Node::Kind Kind>
constexpr auto becomes = then([](Builder& b) { b.top().kind = Kind; });
constexpr auto infix = then([](Builder& b) { b.wrap(Node::Kind::operation); });
constexpr auto adopt = then([](Builder& b) { b.adopt(); });

constexpr auto child(const char* what, const auto& subject) { return expected(what, subject) >> adopt; }
constexpr auto name_child(const char* what) { return child(what, name >> leaf<Node::Kind::name>); }

constexpr auto expression_def = disjunction >>
                                -(word("implies", "→") >> infix >> child("a formula", nested(expression)));
constexpr auto disjunction_def = conjunction >> *(word("or", "∨") >> infix >> child("a formula", conjunction));
constexpr auto conjunction_def = negation >> *(word("and", "∧") >> infix >> child("a formula", negation));
constexpr auto negation_def =
    (word("not", "¬") >> leaf<Node::Kind::operation> >> child("a formula", nested(negation))) | comparison;
constexpr auto comparison_def = sum >> *((sign("==") | sign("!=") | sign("<=") | sign(">=") | sign("<") | sign(">") |
                                          word("in", "∈")) >>
                                         infix >> child("a value", sum));
constexpr auto sum_def = product >> *((sign("+") | sign("-")) >> infix >> child("a value", product));
constexpr auto product_def = operand >> *((sign("*") | sign("/") | sign("%")) >> infix >> child("a value", operand));

constexpr auto items_def = -(nested(expression) >> adopt >> *(',' >> nested(expression) >> adopt) >> -x3::lit(','));
constexpr auto parentheses_def = sign("(") >> leaf<Node::Kind::tuple> >> items >> expected("')'", ')') >>
                                 then([](Builder& b) { b.close_parentheses(); });
constexpr auto clause(const auto& start, const auto& rest) {
  return start >> leaf<Node::Kind::clause> >> rest >> adopt;
}
constexpr auto where_def = clause(word("where"), child("a formula", nested(expression)));
constexpr auto range_def = name_child("a variable") >> expected("'in'", word("in", "∈")) >> name_child("a context");
constexpr auto body = ':' >> expected("a formula", nested(expression));
constexpr auto quantified_def =
    range >>
    ((where >> child("':' and then a formula; after a list of variables, 'where' comes last", body)) |
     child("':' or '(' and then a formula",
           (',' >> then([](Builder& b) { b.repeat_quantifier(); }) >> nested(quantified)) | body | parentheses));

// No argument is a name `in` another, so that starts an aggregate.
constexpr auto aggregated = &(name >> word("in", "∈") >> name) >> becomes<Node::Kind::aggregate> >> range >> -where >>
                            -clause(sign(":"), child("a value", nested(expression))) >>
                            -clause(sign(","), child("a value", nested(expression)));
constexpr auto how_long = child("a duration, such as 5s", nested(expression));
// In `over last)`, the word is the name of a constant.
constexpr auto series_window_def = clause(word("over") >> word("last") >> !(x3::lit(')') | ',' | '+' | '*' | '/'),
                                          child("a count", nested(expression))) |
                                   clause(word("over") | word("around") | word("within"), how_long);
constexpr auto arguments_def =
    aggregated | (becomes<Node::Kind::call> >> items >>
                  -clause(word("per"), child("a field", any_name >> leaf<Node::Kind::name>) % ',') >>
                  -(series_window >> -clause(sign(","), child("a value", nested(expression)))));

// Two names in a row are no expression, so `constraint b:` there means that the declaration before it is unfinished.
constexpr auto heading(const char* keyword) {
  return x3::lexeme[x3::lit(keyword) >> +Byte<syntax::is_space>{} >> !reserved >> +word_part];
}
constexpr auto next_is_declared_def =
    (heading("alarm") >> (x3::lit('"') | syntax::keyword("on"))) |
    (heading("record") >> ('{' | syntax::keyword("per") | syntax::keyword("keep"))) | (heading("check") >> '.') |
    (heading("context") >> syntax::keyword("of")) | (heading("const") >> '=') |
    ((heading("predicate") | heading("function")) >> '(') | (heading("constraint") >> (x3::lit(':') | '"'));
constexpr auto operand_def =
    parentheses | (number >> leaf<Node::Kind::number>) | (string >> leaf<Node::Kind::string>) |
    (sign("[") >> leaf<Node::Kind::list> >> items >> expected("']'", ']')) |
    (sign("-") >> leaf<Node::Kind::operation> >> child("a value", nested(operand))) |
    ((word("forall", "∀") | word("exists", "∃")) >> leaf<Node::Kind::quantifier> >> quantified) |
    (token((x3::lit("true") | "True") >> !word_part, "true") >> leaf<Node::Kind::boolean>) |
    (token((x3::lit("false") | "False") >> !word_part, "false") >> leaf<Node::Kind::boolean>) |
    (!next_is_declared >> name >> leaf<Node::Kind::name> >>
     -(('.' >> expected("a field", any_name) >> then([](Builder& b) { b.wrap(Node::Kind::field); })) |
       ('(' >> arguments >> expected("')'", ')'))));

// A name before a colon starts the next field, so none of these words is reserved.
constexpr auto reading_word(const char* text) {
  return word(text) >> !x3::lit(':') >>
         then([](Builder& b) { b.declaration.members.back().reading.push_back({b.token}); });
}
constexpr auto reading_value_def =
    ((string >> leaf<Node::Kind::string>) | (number >> leaf<Node::Kind::number>) |
     (sign("-") >> leaf<Node::Kind::operation> >> child("a number", number >> leaf<Node::Kind::number>)) |
     (!(name >> ':') >> name >> leaf<Node::Kind::name>)) >>
    then([](Builder& b) { b.declaration.members.back().reading.back().values.push_back(b.pop()); });
constexpr auto missing_value = expected(R"(a number or a text in quotes, as in missing [-9999, "MM"])", reading_value);
constexpr auto reading_clause_def =
    (reading_word("from") >> expected(R"(a column in quotes, as in from "AirTC")", reading_value) % word("or")) |
    (reading_word("format") >> expected(R"(a format in quotes, as in format "%d.%m.%Y %H:%M")", reading_value)) |
    (reading_word("zone") >> expected(R"(a zone in quotes, as in zone "Europe/Berlin")", reading_value)) |
    (reading_word("unit") >> expected("s, ms, us, ns or excel", reading_value)) |
    (reading_word("missing") >>
     (('[' >> missing_value >> *(',' >> !x3::lit(']') >> missing_value) >> -x3::lit(',') >> expected("']'", ']')) |
      missing_value));

constexpr auto typed_name_def = any_name >> then([](Builder& b) { b.declaration.members.push_back({b.token}); }) >>
                                expected("':' and a type, as in 'x: real' or 'y: real = 2 * x'", ':') >>
                                expected("a type", name) >>
                                then([](Builder& b) { b.declaration.members.back().type = b.token; }) >>
                                -('?' >> then([](Builder& b) { b.declaration.members.back().optional = true; })) >>
                                *reading_clause >>
                                -('=' >> expected("a value", expression) >>
                                  then([](Builder& b) { b.declaration.members.back().term = b.pop(); })) >>
                                -x3::lit(',');

template <WindowClause::Kind Kind>
constexpr auto clause_is = then([](Builder& b) {
  b.declaration.window.back().kind = Kind;
  b.declaration.window.back().amount = b.pop();
});
constexpr auto amount = sum;
constexpr auto new_clause = then([](Builder& b) { b.declaration.window.push_back({.offset = b.token.offset}); });
constexpr auto per_field = expected("a field", any_name) >>
                           then([](Builder& b) { b.declaration.window.back().per.push_back(b.token); });
constexpr auto window_clause_def =
    (word("after") >> new_clause >> expected("a duration, such as 5s", amount) >>
     clause_is<WindowClause::Kind::after>) |
    (word("keep") >> new_clause >>
     expected("a duration such as 5s, 'last' or 'all'",
              (word("all") >> leaf<Node::Kind::name> >> clause_is<WindowClause::Kind::keep_all>) |
                  (word("last") >> expected("a count", !word("per") >> amount) >>
                   clause_is<WindowClause::Kind::keep_last> >> -(word("per") >> per_field % ',')) |
                  (amount >> clause_is<WindowClause::Kind::keep>)));

template <Declaration::Kind Kind>
constexpr auto named = expected("a name", name) >> then([](Builder& b) {
                         b.declaration = {Kind, b.token};
                       });
constexpr auto take_formula = then([](Builder& b) { b.declaration.formula = b.pop(); });
constexpr auto formula = expected("a formula", expression) >> take_formula;
constexpr auto take_message = then([](Builder& b) { b.declaration.message = b.pop(); });
constexpr auto value = expected("'='", '=') >> expected("a value", expression) >> take_formula;
constexpr auto parameters = expected("'('", '(') >> *typed_name >> expected("a parameter or ')'", ')');
constexpr auto signature = named<Declaration::Kind::predicate> >> parameters;
constexpr auto message = (string >> leaf<Node::Kind::string>) | (&(name >> ':') >> name >> leaf<Node::Kind::name>);
constexpr auto a_duration = expected("a duration, such as 5s", amount);
constexpr auto alarm_def = named<Declaration::Kind::alarm> >>
                           -(((string >> leaf<Node::Kind::string>) |
                              (!word("on") >> &(name >> word("on")) >> name >> leaf<Node::Kind::name>)) >>
                             take_message) >>
                           expected("'on' and a constraint", word("on")) >> expected("a constraint", name) >>
                           then([](Builder& b) { b.declaration.alarm.constraint = b.token; }) >>
                           -(word("per") >> (expected("a value, such as r.sensor", expression) >>
                                             then([](Builder& b) { b.declaration.alarm.per.push_back(b.pop()); })) %
                                                ',') >>
                           -(word("for") >> a_duration >>
                             then([](Builder& b) { b.declaration.alarm.wait = b.pop(); })) >>
                           -(word("clear") >> expected("'after'", word("after")) >> a_duration >>
                             then([](Builder& b) { b.declaration.alarm.clear_after = b.pop(); })) >>
                           -(word("severity") >> expected("a name, such as critical", !next_is_declared >> name) >>
                             then([](Builder& b) { b.declaration.alarm.severity = b.token; }));
constexpr auto checked_field = expected("a record type and a field, as in Reading.temp", name) >>
                               then([](Builder& b) { b.declaration.checked.push_back({b.token}); }) >>
                               expected("'.' and a field, as in Reading.temp", '.') >> expected("a field", any_name) >>
                               then([](Builder& b) { b.declaration.checked.back().field = b.token; });
constexpr auto test = !next_is_declared >> any_name >>
                      then([](Builder& b) { b.declaration.tests.push_back({b.token}); }) >>
                      -(word("suspect") >> then([](Builder& b) { b.declaration.tests.back().is_suspect = true; })) >>
                      -(message >> then([](Builder& b) { b.declaration.tests.back().message = b.pop(); })) >>
                      expected("':' after the name of a test such as 'range: value < 50'", ':') >>
                      expected("a formula", expression) >>
                      then([](Builder& b) { b.declaration.tests.back().formula = b.pop(); }) >> -x3::lit(',');
constexpr auto check_def = then([](Builder& b) {
                             b.declaration = {Declaration::Kind::check, b.token};
                           }) >>
                           checked_field % ',' >> expected("'{' and the tests", '{') >>
                           expected("a test, as in 'range: 0 <= value <= 50'", +test) >> expected("a test or '}'", '}');

constexpr auto topic = expected(R"(a topic in quotes, as in from "tele/{device}/SENSOR")",
                                (string >> leaf<Node::Kind::string>) | (name >> leaf<Node::Kind::name>)) >>
                       then([](Builder& b) { b.declaration.topics.push_back(b.pop()); });
constexpr auto record_clauses = -(word("per") >> (expected("a field", any_name) >> then([](Builder& b) {
                                                    b.declaration.series_key.push_back(b.token);
                                                  })) %
                                                     ',') >>
                                -(word("keep") >> a_duration >> take_formula) >> -(word("from") >> topic % word("or"));

constexpr auto declaration_def =
    (word("alarm") >> alarm) | (word("check") >> check) |
    (word("resolve") >> named<Declaration::Kind::resolve> >>
     expected("'drop' and a policy, or 'manually'",
              word("manually") |
                  (word("drop") >> expected("'latest', 'all', 'worst' or a variable", !next_is_declared >> name) >>
                   then([](Builder& b) { b.declaration.victim = b.token; })))) |
    (word("hold") >> named<Declaration::Kind::hold> >> a_duration >> take_formula) |
    (word("record") >> named<Declaration::Kind::record> >> record_clauses >> expected("'{'", '{') >> *typed_name >>
     expected("a field or '}'", '}')) |
    (word("context") >> named<Declaration::Kind::context> >> expected("'of'", word("of")) >>
     expected("a record type", name) >> then([](Builder& b) { b.declaration.record = b.token; }) >>
     -(word("passed") >> then([](Builder& b) { b.declaration.passed = b.token; })) >>
     expected("'where', 'after', 'keep' or 'managed'",
              (word("managed") >> then([](Builder& b) { b.declaration.managed = true; })) |
                  (word("where") >> formula >> expected("'keep'", +window_clause)) | +window_clause)) |
    (word("predicate") >> signature >> expected("'='", '=') >> formula) |
    (word("function") >> named<Declaration::Kind::function> >> parameters >> value) |
    (word("const") >> named<Declaration::Kind::constant> >> value) |
    (word("extern") >> expected("'predicate'", word("predicate")) >> signature) |
    (word("constraint") >> named<Declaration::Kind::constraint> >> -(message >> take_message) >> expected("':'", ':') >>
     formula);

BOOST_SPIRIT_DEFINE(reserved, any_name, name, number, string, expression, disjunction, conjunction, negation,
                    comparison, sum, product, operand, quantified, parentheses, items, range, where, arguments,
                    next_is_declared, series_window, check, reading_value, reading_clause, typed_name, window_clause,
                    alarm, declaration)

auto in_context(const auto& grammar, Builder& builder, std::size_t& depth) {
  return x3::with<Builder>(builder)[x3::with<syntax::Depth>(depth)[grammar]];
}

constexpr std::size_t max_declarations = 10'000;

constexpr std::array<std::string_view, 11> declaration_words{
    "check", "alarm", "resolve", "hold", "record", "context", "const", "function", "predicate", "extern", "constraint"};

/// The next line that starts like a declaration: one of its words, and then a name.
const char* next_declaration(const char* from, const char* end) {
  while ((from = std::find_if_not(from, end, syntax::is_in_line)) != end) {
    from = std::find_if_not(from, end, syntax::is_space);
    const std::string_view word = first_word({from, end});
    const char* after = std::find_if_not(from + word.size(), end, syntax::is_space);
    const bool named_next = after != end && (syntax::is_letter(*after) || *after == '`');
    if (named_next && std::ranges::count(declaration_words, word) > 0) break;
  }
  return from;
}

std::string not_a_declaration(std::string_view text) {
  std::vector<std::string_view> plausible(declaration_words.begin(), declaration_words.end());
  plausible.insert(plausible.end(), {"and", "or", "implies", "keep", "after"});
  return "expected an operator, or a record, context, const, function, predicate, constraint, check, alarm, resolve or "
         "hold" +
         syntax::did_you_mean(first_word(text), plausible);
}

bool starts_line(std::string_view before) {
  const std::size_t last = before.find_last_not_of(" \t");
  return last == std::string_view::npos || !syntax::is_in_line(before[last]);
}

}  // namespace

SyntaxTree parse(syntax::Report& report) {
  const std::string_view text = report.text();
  const char* at = text.data();
  const char* const end = at + text.size();
  SyntaxTree tree;
  while (x3::parse(at, end, *syntax::skipper) && at != end) {
    const char* const start = at;
    Builder builder{text, 0, text.size()};
    std::size_t depth = 0;
    try {
      if (!x3::phrase_parse(at, end, in_context(declaration, builder, depth), syntax::skipper))
        throw SyntaxError{start, not_a_declaration({start, end})};
      tree.declarations.push_back(std::move(builder.declaration));
      if (tree.declarations.size() > max_declarations) {
        report.error(tree.declarations.back().name.offset,
                     fmt::format("the file has more than the limit of {} declarations", max_declarations));
        report.throw_if_failed();
      }
    } catch (SyntaxError& error) {
      if (const std::string hint = syntax_hint({text.data(), error.where}, {error.where, end});
          !hint.empty() && error.message.find(", as in") == std::string::npos)
        error.message += fmt::format("; {}", hint);
      // The declaration before ended in mid-line, so it was cut short, and its types would only mislead.
      if (error.where == start && !tree.declarations.empty() && !starts_line({text.data(), start})) {
        tree.broken.push_back(tree.declarations.back().name.text);
        tree.declarations.pop_back();
      }
      at = next_declaration(start, end);
      // What is missing at a declaration's end belongs after its last word, and not at the next one's first.
      if (error.where == at) {
        while (error.where != start && syntax::is_space(error.where[-1])) --error.where;
      }
      report.error(static_cast<std::size_t>(error.where - text.data()), std::move(error.message));
      tree.broken.push_back(builder.declaration.name.text);
    }
  }
  return tree;
}

std::optional<Node> parse_term(std::string_view& text, std::size_t offset, std::size_t last, syntax::Report& report) {
  const char *at = text.data(), *const end = at + text.size();
  Builder builder{text, offset, last};
  std::size_t depth = 0;
  try {
    x3::phrase_parse(at, end, in_context(expected("a value; write '{{' for a brace", expression), builder, depth),
                     syntax::skipper);
  } catch (SyntaxError& error) {
    report.error(builder.offset_of(error.where), std::move(error.message));
    return std::nullopt;
  }
  text = {at, end};
  return builder.pop();
}

}  // namespace infuse::language
