// A machine as it is written. Names are views of the source text, and so carry their position.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "adapt/model.hpp"
#include "syntax/report.hpp"

namespace infuse::adapt::tree {

using Token = std::string_view;

/// The cases in which a comparison holds: the variable is below, at or above the constant.
struct Relation {
  bool below = false;
  bool at = true;
  bool above = false;
};

/// A Boolean that stands alone is compared with `true`.
struct Formula {
  Operator op = Operator::all;
  Token variable;  ///< Or the state.
  std::vector<Formula> operands;
  Relation relation;
  Scalar constant = true;
};

/// With the text that it was read from.
struct Written {
  Formula formula;
  Token text;
};

struct Literal {
  Token variable;
  Scalar value;
};

struct Variable {
  Token name;
  std::optional<Id> sensor;
};

struct Sensor {
  Token name;
  std::optional<std::chrono::milliseconds> period;
};

struct Assumption {
  Token keyword;
  Written claim;
};

struct Property {
  Token keyword;
  Written claim;  ///< For `recoverable`, an `in_state`.
};

struct Initially {
  Token keyword;
  std::vector<Literal> literals;
};

struct State {
  Token name;
  bool initial = false;
  std::optional<Written> invariant;
};

struct Rule {
  Token name;
  Token wildcard;
  std::vector<Token> sources;  ///< After a wildcard, those that it leaves out.
  Token target;
  Written condition;
  std::uint32_t priority = MachineBuilder::Rule{}.priority;
  std::vector<Literal> action;
};

struct Machine {
  Token name;
  std::vector<Variable> variables;
  std::vector<Sensor> sensors;
  std::vector<Assumption> assumptions;
  std::vector<Initially> initially;
  std::vector<State> states;
  std::vector<Rule> rules;
  std::vector<Property> properties;
};

/// Throws LoadError with the first syntax error of each declaration.
Machine parse(syntax::Report& report);

enum class Fragment : std::uint8_t { name, initial_value, write, formula };

/// Throws LoadError unless the whole text is one such fragment.
void check(Fragment fragment, syntax::Report& report);

/// A piece of a text that was parsed, without its comments and with single spaces.
std::string on_one_line(Token text);

/// Throws LoadError with every fault of a machine that was parsed from the report's text.
Model resolve(const Machine& machine, syntax::Report& report);

}  // namespace infuse::adapt::tree
