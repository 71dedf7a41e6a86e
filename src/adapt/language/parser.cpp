// The grammar of machines. Every declaration opens with a reserved word, so after an error the parser picks up again
// at the next one, and a run reports all the broken declarations.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include <infuse/detail/text.hpp>

#include "adapt/language/tree.hpp"
#include "syntax/lexing.hpp"

namespace infuse::adapt::tree {
namespace {

using namespace syntax;
using x3::_attr;
using x3::_val;

constexpr std::array<std::string_view, 6> declaration_words{"sensor",    "setting", "assume",
                                                            "initially", "state",   "rule"};
constexpr std::array<std::string_view, 13> other_words{"machine",  "every", "initial", "invariant", "when",
                                                       "priority", "do",    "not",     "and",       "or",
                                                       "implies",  "true",  "false"};
constexpr std::size_t max_digits = 9;

bool opens_declaration(Token word) { return std::ranges::count(declaration_words, word) != 0; }
bool is_reserved(Token word) { return opens_declaration(word) || std::ranges::count(other_words, word) != 0; }

std::optional<std::uint32_t> to_number(Token digits) {
  if (digits.empty() || digits.size() > max_digits || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

std::optional<std::chrono::milliseconds> to_duration(Token word) {
  const Token digits{word.begin(), std::ranges::find_if_not(word, is_digit)};
  const Token unit = word.substr(digits.size());
  const auto amount = to_number(digits);
  if (!amount || digits.front() == '0') return std::nullopt;
  if (unit == "ms") return std::chrono::milliseconds{*amount};
  if (unit == "s") return std::chrono::seconds{*amount};
  if (unit == "min") return std::chrono::minutes{*amount};
  if (unit == "h") return std::chrono::hours{*amount};
  return std::nullopt;
}

std::optional<Token> to_name(Token word) {
  return is_letter(word.front()) && !is_reserved(word) ? std::optional{word} : std::nullopt;
}

/// A parser of one whole word that `Convert` makes a value of.
template <typename Value, std::optional<Value> (*Convert)(Token)>
struct Word : x3::parser<Word<Value, Convert>> {
  using attribute_type = Value;

  template <typename Context, typename RuleContext, typename Attribute>
  bool parse(const char*& first, const char* const& last, const Context& context, RuleContext&,
             Attribute& attribute) const {
    x3::skip_over(first, last, context);
    const char* const end = std::find_if_not(first, last, is_word);
    const auto value = first == end ? std::nullopt : Convert({first, end});
    if (!value) return false;
    attribute = *value;
    first = end;
    return true;
  }
};

constexpr Word<Token, to_name> name;
constexpr Word<std::uint32_t, to_number> number;
constexpr Word<std::chrono::milliseconds, to_duration> duration;

// Formulas. Chains are flat lists, so only parentheses and `not` make a tree deeper.

Formula negated(Formula formula) {
  Formula negation{.op = Operator::negation};
  negation.operands.push_back(std::move(formula));
  return negation;
}

constexpr auto take = [](auto& context) { _val(context) = std::move(_attr(context)); };
constexpr auto append = [](auto& context) { _val(context).operands.push_back(std::move(_attr(context))); };
constexpr auto negate = [](auto& context) { _val(context) = negated(std::move(_attr(context))); };
constexpr auto mention = [](auto& context) { _val(context) = Formula{Operator::variable, _attr(context)}; };
constexpr auto make_premise = [](auto& context) {
  Formula& premise = _val(context).operands.back();
  premise = negated(std::move(premise));
};

constexpr auto join(Operator op) {
  return [op](auto& context) {
    Formula& chain = _val(context);
    chain.op = op;
    if (chain.operands.size() == 1) chain = Formula{std::move(chain.operands.front())};
  };
}

constexpr x3::rule<struct FormulaTag, Formula> formula = "formula";
constexpr x3::rule<struct DisjunctionTag, Formula> disjunction = "disjunction";
constexpr x3::rule<struct ConjunctionTag, Formula> conjunction = "conjunction";
constexpr x3::rule<struct OperandTag, Formula> operand = "operand";

constexpr auto formula_def = (disjunction[append] % keyword("implies")[make_premise]) >> x3::eps[join(Operator::any)];
constexpr auto disjunction_def = (conjunction[append] % keyword("or")) >> x3::eps[join(Operator::any)];
constexpr auto conjunction_def = (operand[append] % keyword("and")) >> x3::eps[join(Operator::all)];
constexpr auto operand_def =
    expected("a variable, 'not', 'true', 'false' or '('",
             name[mention] | (keyword("not") >> nested(operand)[negate]) |
                 ('(' >> nested(formula)[take] >> expected("'and', 'or', 'implies' or ')'", ')')) |
                 keyword("true")[join(Operator::all)] | keyword("false")[join(Operator::any)]);

BOOST_SPIRIT_DEFINE(formula, disjunction, conjunction, operand)

/// An action that moves what was parsed into `place`.
template <typename Place>
auto into(Place& place) {
  return [&place](auto& context) { place = std::move(_attr(context)); };
}

auto literal(std::vector<Literal>& literals) {
  const auto with_value = [&literals](bool value) {
    return expected("a variable", name)[([&literals, value](auto& context) {
      literals.push_back({_attr(context), value});
    })];
  };
  return (keyword("not") >> with_value(false)) | with_value(true);
}

class Parser {
 public:
  explicit Parser(Report& report) : report_(report), at_(report.text().data()), end_(at_ + report.text().size()) {}

  Machine machine() && {
    attempt([&] {
      read(expected("'machine' and its name", keyword("machine")) >>
           expected("the machine's name", name)[into(machine_.name)]);
    });
    while (!next_token().empty()) attempt([&] { declaration(); });
    report_.throw_if_failed();
    return std::move(machine_);
  }

  void fragment(Fragment fragment) {
    attempt([&] {
      Token ignored;
      std::vector<Literal> literals;
      if (fragment == Fragment::name) read(expected("a name", name)[into(ignored)]);
      if (fragment == Fragment::literal) read(literal(literals));
      if (fragment == Fragment::formula) read(formula);
      read(expected("nothing more", x3::eoi));
    });
    report_.throw_if_failed();
  }

 private:
  template <typename Grammar>
  bool read(const Grammar& grammar) {
    std::size_t depth = 0;
    return x3::phrase_parse(at_, end_, x3::with<Depth>(depth)[grammar], skipper);
  }

  void declaration() {
    const Token word = next_token();
    if (!opens_declaration(word)) throw SyntaxError{at_, "expected a declaration"};
    at_ += word.size();
    if (word == "sensor") sensor();
    if (word == "setting") variables(std::nullopt);
    if (word == "assume") read(formula[into(machine_.assumptions.emplace_back(Assumption{word}).formula)]);
    if (word == "initially") read(literal(machine_.initially.emplace_back(Initially{word}).literals) % keyword("and"));
    if (word == "state") state();
    if (word == "rule") rule();
  }

  void sensor() {
    Sensor& sensor = machine_.sensors.emplace_back();
    read(expected("the sensor's name", name)[into(sensor.name)] >>
         -(keyword("every") >> expected("a duration such as 500ms, 10s, 2min or 1h", duration)[into(sensor.period)]) >>
         expected("':' and the sensor's variables", ':'));
    variables(static_cast<Id>(machine_.sensors.size() - 1));
  }

  void variables(std::optional<Id> sensor) {
    const auto declare = [&](auto& context) { machine_.variables.push_back({_attr(context), sensor}); };
    read(expected("a variable's name", name)[declare] % ',');
  }

  void state() {
    State& state = machine_.states.emplace_back();
    read(expected("the state's name", name)[into(state.name)]);
    state.initial = read(keyword("initial"));
    read(keyword("invariant") >> formula[into(state.invariant)]);
  }

  void rule() {
    Rule& rule = machine_.rules.emplace_back();
    const auto add_source = [&](auto& context) { rule.sources.push_back(_attr(context)); };
    read(expected("the rule's name", name)[into(rule.name)] >> expected("':'", ':'));
    read((expected("a source state", name)[add_source] % ',') >> expected("',' or '->'", "->") >>
         expected("the target state", name)[into(rule.target)]);
    read(expected("'when'", keyword("when")) >> formula[into(rule.condition)]);
    read(keyword("priority") >> expected("a priority of one to nine digits", number)[into(rule.priority)]);
    read(keyword("do") >> (literal(rule.action) % ','));
  }

  /// The word or the single character that comes next, or nothing at the end.
  Token next_token() {
    read(x3::eps);
    const Token word{at_, std::find_if_not(at_, end_, is_word)};
    return word.empty() ? detail::slice({at_, end_}, 0, 1) : word;
  }

  template <typename Part>
  void attempt(const Part& part) {
    try {
      part();
    } catch (const SyntaxError& error) {
      at_ = error.where;
      const Token found = next_token();
      const bool unexpected = error.message.starts_with("expected");
      report_.error(static_cast<std::size_t>(at_ - report_.text().data()),
                    error.message + (unexpected ? ", found " + describe(found) : ""));
      skip_to_declaration();
    }
  }

  /// `state state` or `do rule` misuses a reserved word, so only one that is followed by what it declares counts.
  void skip_to_declaration() {
    for (Token token = next_token(); !token.empty(); token = next_token()) {
      at_ += token.size();
      const Token following = next_token();
      const bool opens_body = !following.empty() && (to_name(following) || following == "not" || following == "(");
      if (opens_declaration(token) && opens_body) {
        at_ = token.data();
        return;
      }
    }
  }

  static std::string describe(Token token) {
    constexpr std::int64_t longest_shown = 40;
    if (token.empty()) return "the end of the text";
    if (is_reserved(token)) return fmt::format("the reserved word '{}'", token);
    std::vector<std::string_view> words{declaration_words.begin(), declaration_words.end()};
    words.insert(words.end(), other_words.begin(), other_words.end());
    return fmt::format("'{}'{}", detail::slice(token, 0, longest_shown), detail::did_you_mean(token, words));
  }

  Report& report_;
  const char* at_;
  const char* end_;
  Machine machine_;
};

}  // namespace

Machine parse(Report& report) { return Parser{report}.machine(); }

void check(Fragment fragment, Report& report) { Parser{report}.fragment(fragment); }

}  // namespace infuse::adapt::tree
