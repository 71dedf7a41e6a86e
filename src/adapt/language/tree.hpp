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

struct Formula {
  Operator op = Operator::all;
  Token variable;
  std::vector<Formula> operands;
};

struct Literal {
  Token variable;
  bool value;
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
  Formula formula;
};

struct Initially {
  Token keyword;
  std::vector<Literal> literals;
};

struct State {
  Token name;
  bool initial = false;
  std::optional<Formula> invariant;
};

struct Rule {
  Token name;
  std::vector<Token> sources;
  Token target;
  Formula condition;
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
};

/// Throws LoadError with the first syntax error of each declaration.
Machine parse(syntax::Report& report);

enum class Fragment : std::uint8_t { name, literal, formula };

/// Throws LoadError unless the whole text is one such fragment.
void check(Fragment fragment, syntax::Report& report);

/// Throws LoadError with every fault of a machine that was parsed from the report's text.
Model resolve(const Machine& machine, syntax::Report& report);

}  // namespace infuse::adapt::tree
