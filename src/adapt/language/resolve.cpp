// Turns names into numbers, and checks what the grammar cannot.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "adapt/language/type_inference.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

using tree::Token;

constexpr std::size_t max_variables = 16'384;       // operations on diagrams recurse once for each
constexpr std::size_t max_transitions = 2'097'152;  // as many as a file can list; with `*` it could have their square

Formula negation_of(Formula formula) { return {Operator::negation, 0, {std::move(formula)}}; }

/// Holds in the cells from `low` up to, but not including, `high`.
Formula between(const Quantity& quantity, Cell low, Cell high) {
  const auto at_least = [&](Cell cell) {
    return Formula{Operator::variable, quantity.first, {}, quantity.width, cell};
  };
  if (high == quantity.domain.size()) return at_least(low);
  if (low == 0) return negation_of(at_least(high));
  return {Operator::all, 0, {at_least(low), negation_of(at_least(high))}};
}

Formula comparison(const Quantity& quantity, tree::Relation relation, const Scalar& constant) {
  if (relation.below && relation.above) return negation_of(comparison(quantity, {}, constant));
  const Cell cell = quantity.domain.cell_of(constant);
  const Cell low = relation.below ? 0 : relation.at ? cell : cell + 1;
  const Cell high = relation.above ? quantity.domain.size() : relation.at ? cell + 1 : cell;
  return between(quantity, low, high);
}

class Resolver {
 public:
  Resolver(const tree::Machine& machine, syntax::Report& report) : machine_(machine), report_(report) {}

  Model model() && {
    model_.name = machine_.name;
    for (const auto& [name, period] : machine_.sensors) {
      const bool fresh = declare(model_.sensors, "sensor", name, {.period = period});
      if (!fresh) model_.sensors.add({std::to_string(model_.sensors.size())});  // its variables still need a sensor
    }
    declare_variables();
    declare_states();
    for (const tree::Rule& rule : machine_.rules) declare_rule(rule);
    for (const auto& [keyword, claim] : machine_.assumptions) {
      model_.assumptions.push_back({resolve(claim.formula), line_of(keyword), tree::on_one_line(claim.text)});
    }
    for (const tree::Property& property : machine_.properties) declare_property(property);
    for (const auto& [keyword, literals] : machine_.initially) {
      if (keyword.data() != machine_.initially.front().keyword.data()) {
        error(keyword, "a second 'initially'; join the two with 'and'");
      }
      const std::vector<Write> writes = resolve(literals);
      for (const Write& write : writes) model_.quantities[write.quantity].initial = write.value;
      model_.initial_assignment.apply(literals_of(writes));
    }
    report_.throw_if_failed();
    check_start();
    link_states();
    return std::move(model_);
  }

 private:
  void declare_variables() {
    if (machine_.variables.size() > max_variables) refuse_as_too_many(machine_.variables[max_variables].name, "");
    TypeInference types{machine_, report_};
    std::size_t line = 0;
    std::size_t line_start = 0;
    for (const auto& [name, sensor] : machine_.variables) {
      if (line != line_of(name)) {
        line = line_of(name);
        line_start = report_.text().find_last_of("\r\n", offset_of(name)) + 1;
      }
      const std::size_t column = offset_of(name) - line_start + 1;  // only a comment can hold a wide character
      declare_quantity(name, types.take_domain(name), {{}, sensor, line, column, model_.quantities.size()});
    }
  }

  void declare_quantity(Token name, Domain domain, Variable variable) {
    const Id first = model_.variables.size();
    const auto width = static_cast<Id>(std::bit_width(domain.size() - 1));
    if (first + width > max_variables) refuse_as_too_many(name, ", counting each bit of a number or a choice");
    const Quantity quantity{.sensor = variable.sensor, .domain = std::move(domain), .first = first, .width = width};
    if (!declare(model_.quantities, "variable", name, quantity)) return;
    if (variable.sensor) model_.sensors[*variable.sensor].quantities.push_back(variable.quantity);
    for (Id bit = 0; bit < width; ++bit) {
      variable.name = quantity.domain.is_boolean() ? std::string{name} : fmt::format("{}.{}", name, bit);
      model_.variables.add(variable);
      if (variable.sensor) model_.sensors[*variable.sensor].variables.push_back(first + bit);
    }
  }

  void refuse_as_too_many(Token name, std::string_view how) {
    error(name, fmt::format("more variables than the limit of {}{}", max_variables, how));
    report_.throw_if_failed();
  }

  void declare_states() {
    Token initial;
    for (const tree::State& state : machine_.states) {
      if (state.initial && !initial.empty()) {
        error(state.name, fmt::format("a second initial state; '{}' is the first", initial));
      } else if (state.initial) {
        initial = state.name;
        model_.initial_state = model_.states.size();
      }
      State resolved{.line = line_of(state.name)};
      if (state.invariant) {
        resolved.invariant = resolve(state.invariant->formula);
        resolved.invariant_text = tree::on_one_line(state.invariant->text);
      }
      declare(model_.states, "state", state.name, std::move(resolved));
    }
    if (initial.empty()) {
      error(machine_.states.empty() ? machine_.name : machine_.states.front().name,
            "no state is initial; write 'initial' after the name of one");
    }
  }

  void declare_rule(const tree::Rule& rule) {
    const Id target = state_named(rule.target);
    for (const Id source : sources_of(rule)) model_.transitions.push_back({model_.rules.size(), source, target});
    if (model_.transitions.size() > max_transitions) {
      error(rule.name, fmt::format("the rules have more sources in all than the limit of {}", max_transitions));
      report_.throw_if_failed();
    }
    const std::vector<Write> writes = resolve(rule.action);
    const std::string except = fmt::format(" except {}", fmt::join(rule.sources, ", "));
    declare(model_.rules, "rule", rule.name,
            {.line = line_of(rule.name),
             .condition = resolve(rule.condition.formula),
             .priority = rule.priority,
             .action = literals_of(writes),
             .writes = writes,
             .condition_text = tree::on_one_line(rule.condition.text),
             .wildcard = rule.wildcard.empty()  ? ""
                         : rule.sources.empty() ? "*"
                                                : '*' + except});
  }

  Ids sources_of(const tree::Rule& rule) {
    Ids named;
    std::unordered_set<Token> listed;
    for (const Token source : rule.sources) {
      list_once(listed, source);
      named.push_back(state_named(source));
    }
    if (rule.wildcard.empty()) return named;
    Ids others;
    for (Id state = 0; state < model_.states.size(); ++state) {
      if (!listed.contains(model_.states[state].name)) others.push_back(state);
    }
    if (others.empty()) error(rule.wildcard, "this leaves the rule no source state");
    return others;
  }

  void declare_property(const tree::Property& property) {
    const auto& [formula, text] = property.claim;
    Property resolved{.claim = Id{},
                      .line = line_of(property.keyword),
                      .text = fmt::format("{} {}", property.keyword, tree::on_one_line(text))};
    if (property.keyword == "always") {
      resolved.claim = resolve(formula, Place::in_always);
    } else {
      resolved.claim = state_named(formula.variable);
    }
    model_.properties.push_back(std::move(resolved));
  }

  void check_start() {
    for (std::size_t i = 0; i < model_.assumptions.size(); ++i) {
      if (model_.assumptions[i].formula.holds(model_.initial_assignment)) continue;
      error(machine_.assumptions[i].keyword,
            "the initial assignment breaks this assumption; a variable starts false unless 'initially' names it");
    }
    report_.throw_if_failed();
  }

  void link_states() {
    for (Id id = 0; id < model_.transitions.size(); ++id) {
      model_.states[model_.transitions[id].source].exits.push_back(id);
      model_.states[model_.transitions[id].target].entries.push_back(id);
    }
    for (State& state : model_.states) {
      std::ranges::sort(state.exits, {}, [&](Id exit) { return std::pair{model_.rule_of(exit).priority, exit}; });
    }
  }

  enum class Place : bool { elsewhere, in_always };

  Formula resolve(const tree::Formula& formula, Place place = Place::elsewhere) {
    if (formula.op == Operator::variable) {
      const auto quantity = look_up(model_.quantities, "variable", formula.variable);
      return quantity ? comparison(model_.quantities[*quantity], formula.relation, formula.constant) : Formula{};
    }
    Formula resolved{.op = formula.op};
    if (formula.op == Operator::in_state && place == Place::in_always) {
      resolved.variable = state_named(formula.variable);
    } else if (formula.op == Operator::in_state) {
      error(formula.variable, "only 'always' can ask which state the machine is in");
    }
    resolved.operands.reserve(formula.operands.size());
    for (const tree::Formula& operand : formula.operands) resolved.operands.push_back(resolve(operand, place));
    return resolved;
  }

  std::vector<Write> resolve(const std::vector<tree::Literal>& literals) {
    std::vector<Write> writes;
    std::unordered_set<Token> listed;
    for (const auto& [variable, value] : literals) {
      list_once(listed, variable);
      if (const auto quantity = look_up(model_.quantities, "variable", variable)) {
        writes.push_back({*quantity, model_.quantities[*quantity].domain.cell_of(value), value});
      }
    }
    return writes;
  }

  [[nodiscard]] Literals literals_of(const std::vector<Write>& writes) const {
    Literals literals;
    for (const Write& write : writes) {
      std::ranges::copy(model_.quantities[write.quantity].literals_for(write.cell), std::back_inserter(literals));
    }
    return literals;
  }

  Id state_named(Token name) { return look_up(model_.states, "state", name).value_or(0); }

  template <typename Item>
  bool declare(Declared<Item>& declared, std::string_view what, Token name, Item item) {
    item.name = name;
    const bool fresh = declared.add(std::move(item));
    if (!fresh) error(name, fmt::format("{} '{}' is declared twice", what, name));
    return fresh;
  }

  template <typename Item>
  std::optional<Id> look_up(const Declared<Item>& declared, std::string_view what, Token name) {
    if (const auto id = declared.find(name)) return id;
    error(name, fmt::format("unknown {} '{}'{}", what, name, syntax::did_you_mean(name, declared.names())));
    return std::nullopt;
  }

  void list_once(std::unordered_set<Token>& listed, Token name) {
    if (!listed.insert(name).second) error(name, fmt::format("'{}' is listed twice", name));
  }

  [[nodiscard]] std::size_t offset_of(Token token) const {
    return static_cast<std::size_t>(token.data() - report_.text().data());
  }
  [[nodiscard]] std::size_t line_of(Token token) const { return report_.line_of(offset_of(token)); }
  void error(Token token, std::string message) { report_.error(offset_of(token), std::move(message)); }

  const tree::Machine& machine_;
  syntax::Report& report_;
  Model model_;
};

}  // namespace

Model tree::resolve(const tree::Machine& machine, syntax::Report& report) { return Resolver{machine, report}.model(); }

}  // namespace infuse::adapt
