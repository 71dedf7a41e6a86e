// Turns names into numbers, and checks what the grammar cannot.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include <infuse/detail/text.hpp>

#include "adapt/language/tree.hpp"

namespace infuse::adapt {
namespace {

using tree::Token;

constexpr std::size_t max_variables = 16'384;  // operations on diagrams recurse once for each

class Resolver {
 public:
  Resolver(const tree::Machine& machine, syntax::Report& report) : machine_(machine), report_(report) {}

  Model model() && {
    model_.name = machine_.name;
    for (const auto& [name, period] : machine_.sensors) declare(model_.sensors, "sensor", name, {.period = period});
    declare_variables();
    declare_states();
    for (const tree::Rule& rule : machine_.rules) declare_rule(rule);
    for (const auto& [keyword, formula] : machine_.assumptions) {
      model_.assumptions.push_back({resolve(formula), line_of(keyword)});
    }
    for (const auto& [keyword, literals] : machine_.initially) {
      if (keyword.data() != machine_.initially.front().keyword.data()) {
        error(keyword, "a second 'initially'; join the two with 'and'");
      }
      model_.initial_assignment.apply(resolve(literals));
    }
    report_.throw_if_failed();
    check_start();
    link_states();
    return std::move(model_);
  }

 private:
  void declare_variables() {
    if (machine_.variables.size() > max_variables) {
      error(machine_.variables[max_variables].name, fmt::format("more variables than the limit of {}", max_variables));
      report_.throw_if_failed();
    }
    std::size_t line = 0;
    std::size_t line_start = 0;
    for (const auto& [name, sensor] : machine_.variables) {
      if (line != line_of(name)) {
        line = line_of(name);
        line_start = report_.text().find_last_of("\r\n", offset_of(name)) + 1;
      }
      const std::size_t column = offset_of(name) - line_start + 1;  // only a comment can hold a wide character
      declare(model_.variables, "variable", name, {.sensor = sensor, .line = line, .column = column});
    }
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
      const auto invariant = state.invariant ? std::optional{resolve(*state.invariant)} : std::nullopt;
      declare(model_.states, "state", state.name, {.line = line_of(state.name), .invariant = invariant});
    }
    if (initial.empty()) {
      error(machine_.states.empty() ? machine_.name : machine_.states.front().name,
            "no state is initial; write 'initial' after the name of one");
    }
  }

  void declare_rule(const tree::Rule& rule) {
    const Id target = look_up(model_.states, "state", rule.target);
    std::unordered_set<Token> listed;
    for (const Token source : rule.sources) {
      list_once(listed, source);
      model_.transitions.push_back({model_.rules.size(), look_up(model_.states, "state", source), target});
    }
    declare(model_.rules, "rule", rule.name,
            {.line = line_of(rule.name),
             .condition = resolve(rule.condition),
             .priority = rule.priority,
             .action = resolve(rule.action)});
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
    for (Id state = 0; state < model_.states.size(); ++state) {
      std::ranges::sort(model_.states[state].exits, {}, [&](Id exit) {
        return std::pair{model_.rule_of(exit).priority, exit};
      });
    }
  }

  Formula resolve(const tree::Formula& formula) {
    Formula resolved{.op = formula.op};
    if (formula.op == Operator::variable) resolved.variable = look_up(model_.variables, "variable", formula.variable);
    resolved.operands.reserve(formula.operands.size());
    for (const tree::Formula& operand : formula.operands) resolved.operands.push_back(resolve(operand));
    return resolved;
  }

  Literals resolve(const std::vector<tree::Literal>& literals) {
    Literals resolved;
    std::unordered_set<Token> listed;
    for (const auto& [variable, value] : literals) {
      list_once(listed, variable);
      resolved.push_back({look_up(model_.variables, "variable", variable), value});
    }
    return resolved;
  }

  template <typename Item>
  void declare(Declared<Item>& declared, std::string_view what, Token name, Item item) {
    item.name = name;
    if (!declared.add(std::move(item))) error(name, fmt::format("{} '{}' is declared twice", what, name));
  }

  template <typename Item>
  Id look_up(const Declared<Item>& declared, std::string_view what, Token name) {
    if (const auto id = declared.find(name)) return *id;
    error(name, fmt::format("unknown {} '{}'{}", what, name, detail::did_you_mean(name, declared.names())));
    return 0;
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
