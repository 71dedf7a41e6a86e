// The grammar of machines. Every declaration opens with a word of its own, so after an error the parser picks up again
// at the next one, and a run reports all the broken declarations.
#include <fmt/format.h>

#include "adapt/language/tokens.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt::tree {
namespace {

using x3::_attr;
using x3::_val;

// Formulas. Chains are flat lists, so only parentheses and `not` make a tree deeper.

Formula negated(Formula formula) {
  Formula negation{.op = Operator::negation};
  negation.operands.push_back(std::move(formula));
  return negation;
}

constexpr auto take = [](auto& context) { _val(context) = std::move(_attr(context)); };
constexpr auto append = [](auto& context) { _val(context).operands.push_back(std::move(_attr(context))); };
constexpr auto negate = [](auto& context) { _val(context) = negated(std::move(_attr(context))); };
constexpr auto compare_with = [](auto& context) { _val(context).constant = std::move(_attr(context)); };
constexpr auto relate = [](auto& context) { _val(context).relation = _attr(context); };
constexpr auto relate_backwards = [](auto& context) {
  _val(context).relation = {_attr(context).above, _attr(context).at, _attr(context).below};
};
constexpr auto make_premise = [](auto& context) {
  Formula& premise = _val(context).operands.back();
  premise = negated(std::move(premise));
};

constexpr auto mention(Operator op) {
  return [op](auto& context) {
    _val(context).op = op;
    _val(context).variable = _attr(context);
  };
}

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
// A variable may be called `in`, and be the last word before a property.
constexpr auto next_property = (keyword("always") | keyword("recoverable")) >> (name | keyword("not") | '(');
constexpr auto in_state = keyword("in") >> !next_property >> name[mention(Operator::in_state)];
constexpr auto variable_first = name[mention(Operator::variable)] >> -(relation[relate] >> some_constant[compare_with]);
constexpr auto constant_first = constant[compare_with] >>
                                expected("a comparison such as '<'", relation)[relate_backwards] >>
                                expected("a variable", name)[mention(Operator::variable)];
constexpr auto operand_def =
    expected("a variable, 'not', 'true', 'false' or '('",
             in_state | variable_first | constant_first | (keyword("not") >> nested(operand)[negate]) |
                 ('(' >> nested(formula)[take] >> expected("'and', 'or', 'implies' or ')'", ')')) |
                 keyword("true")[join(Operator::all)] | keyword("false")[join(Operator::any)]);

BOOST_SPIRIT_DEFINE(formula, disjunction, conjunction, operand)

/// An action that moves what was parsed into `place`.
template <typename Place>
auto into(Place& place) {
  return [&place](auto& context) { place = std::move(_attr(context)); };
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
      if (fragment == Fragment::initial_value) literal(literals, "==");
      if (fragment == Fragment::write) literal(literals, "=");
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
    if (word == "assume") machine_.assumptions.push_back({word, written()});
    if (word == "initially") initially(word);
    if (word == "always") machine_.properties.push_back({word, written()});
    if (word == "recoverable") recoverable(word);
    if (word == "state") state();
    if (word == "rule") rule();
  }

  Written written() {
    Written result;
    const char* const start = at_;
    read(formula[into(result.formula)]);
    result.text = {start, at_};
    return result;
  }

  /// `sign` is what gives a value here.
  void literal(std::vector<Literal>& literals, Token sign) {
    const bool is_negated = read(keyword("not"));
    Literal& literal = literals.emplace_back(Literal{{}, !is_negated});
    read(expected("a variable", name)[into(literal.variable)]);
    const Token given = sign_of({at_, end_});
    if (is_negated || given.empty()) return;
    if (given != sign)
      throw SyntaxError{at_, fmt::format("a value is given with '{}' here, and not '{}'", sign, given)};
    at_ += sign.size();
    read(some_constant[into(literal.value)]);
  }

  void initially(Token word) {
    std::vector<Literal>& literals = machine_.initially.emplace_back(Initially{word}).literals;
    do literal(literals, "==");
    while (read(keyword("and")));
  }

  void recoverable(Token word) {
    Token state;
    read(expected("a state", name)[into(state)]);
    machine_.properties.push_back({word, {{Operator::in_state, state}, state}});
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
    if (read(keyword("invariant"))) state.invariant = written();
  }

  void rule() {
    Rule& rule = machine_.rules.emplace_back();
    const auto add_source = [&](auto& context) { rule.sources.push_back(_attr(context)); };
    read(expected("the rule's name", name)[into(rule.name)] >> expected("':'", ':'));
    const Token first = next_token();
    if (read(x3::lit('*'))) rule.wildcard = first;
    const bool has_list = rule.wildcard.empty() || read(keyword("except"));
    if (has_list) read(expected("a source state", name)[add_source] % ',');
    read(expected(has_list ? "',' or '->'" : "'except' or '->'", "->") >>
         expected("the target state", name)[into(rule.target)] >> expected("'when'", keyword("when")));
    rule.condition = written();
    read(keyword("priority") >> expected("a priority of one to nine digits", number)[into(rule.priority)]);
    if (!read(keyword("do"))) return;
    do literal(rule.action, "=");
    while (read(x3::lit(',')));
  }

  /// The word or the single character that comes next, or nothing at the end.
  Token next_token() {
    read(x3::eps);
    const Token word{at_, std::find_if_not(at_, end_, is_word)};
    return word.empty() ? syntax::slice({at_, end_}, 0, 1) : word;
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
    if (!is_among(property_words, token)) words.insert(words.end(), property_words.begin(), property_words.end());
    return fmt::format("'{}'{}", syntax::slice(token, 0, longest_shown), syntax::did_you_mean(token, words));
  }

  Report& report_;
  const char* at_;
  const char* end_;
  Machine machine_;
};

}  // namespace

std::string on_one_line(Token text) {
  std::string line;
  for (const char *at = text.data(), *const end = at + text.size();;) {
    const char* const before = at;
    x3::parse(at, end, *skipper);
    if (at == end) return line;
    if (at != before && !line.empty()) line += ' ';
    Token rest{at, end};
    if (*at == '"') {
      take_constant(rest);
    } else {
      rest.remove_prefix(1);
    }
    line.append(at, end - rest.size());
    at = end - rest.size();
  }
}

Machine parse(Report& report) { return Parser{report}.machine(); }

void check(Fragment fragment, Report& report) { Parser{report}.fragment(fragment); }

}  // namespace infuse::adapt::tree
