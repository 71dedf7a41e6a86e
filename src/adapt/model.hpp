// A machine with its names resolved. Everything is numbered in declaration order.
//
// What the user declares is a *quantity*: a Boolean, a number or a choice. The number of its cell is written in Boolean
// *variables*, which are all that the methods see. In a machine of Booleans alone, the two are the same.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <infuse/adapt.hpp>

#include "adapt/domain.hpp"

namespace infuse::adapt {

using Id = std::uint32_t;
using Ids = std::vector<Id>;

/// Sorts and drops repeats.
void make_set(Ids& ids);
/// Whether a sorted list has an id.
bool has(const Ids& set, Id id);

struct Literal {
  Id variable;
  bool value;
};
using Literals = std::vector<Literal>;

/// A value for every variable. Only the true ones are stored, so that its cost does not follow the machine's size.
class Assignment {
 public:
  bool operator[](Id variable) const { return has(true_variables_, variable); }
  /// A run of variables as a binary number, the first being the most significant.
  [[nodiscard]] Cell code(Id first, Id width) const;
  void set(Id variable, bool value);
  void apply(const Literals& literals);
  [[nodiscard]] Literals values_of(const Ids& variables) const;
  [[nodiscard]] const Ids& true_variables() const { return true_variables_; }

 private:
  Ids true_variables_;
};

/// `true` is an empty `all` and `false` an empty `any`. The parser limits the depth, so walks may recurse.
enum class Operator : std::uint8_t { variable, negation, all, any, in_state };

struct Formula {
  Operator op;
  Id variable = 0;  ///< Or the state.
  std::vector<Formula> operands;
  Id width = 1;  ///< A `variable` is true if the code of so many, starting with it, is at least `least`.
  Cell least = 1;

  /// `test` decides each `variable` and `in_state`.
  template <typename Test>
  [[nodiscard]] bool holds_by(const Test& test) const {
    if (op == Operator::variable || op == Operator::in_state) return test(*this);
    if (op == Operator::negation) return !operands.front().holds_by(test);
    for (const Formula& operand : operands) {
      if (operand.holds_by(test) == (op == Operator::any)) return op == Operator::any;
    }
    return op == Operator::all;
  }

  /// What it says in a state, with no `in_state` left. Only an `always` has any, and all below need it gone.
  [[nodiscard]] Formula in(Id state) const;
  [[nodiscard]] bool holds(const Assignment& assignment) const;
  /// Appends each mention of a variable, from left to right.
  void mentions(Ids& variables) const;
};

struct Variable {
  std::string name;
  std::optional<Id> sensor;  ///< None for a setting.
  std::size_t line;
  std::size_t column;
  Id quantity;
};

struct Quantity {
  std::string name;
  std::optional<Id> sensor;
  Domain domain;
  Scalar initial = false;
  Id first = 0;  ///< Of its variables. Codes beyond its last cell stand for that one too.
  Id width = 1;

  [[nodiscard]] Cell cell_in(const Assignment& assignment) const {
    return std::min(assignment.code(first, width), domain.size() - 1);
  }
  [[nodiscard]] Literals literals_for(Cell cell) const;
  [[nodiscard]] VariableValue with(Scalar value) const;
};

/// What an action does to one quantity.
struct Write {
  Id quantity;
  Cell cell;
  Scalar value;
};

struct Sensor {
  std::string name;
  std::optional<std::chrono::milliseconds> period;
  Ids quantities;
  Ids variables;
};

struct Assumption {
  Formula formula;
  std::size_t line;
  std::string text;
};

struct Property {
  std::variant<Formula, Id> claim;  ///< What must always hold, or the state that must be recoverable.
  std::size_t line;
  std::string text;  ///< With its opening word.
};

struct State {
  std::string name;
  std::size_t line;
  std::optional<Formula> invariant;
  Ids exits;    ///< Transitions, by priority and then in declaration order.
  Ids entries;  ///< Transitions.
  std::string invariant_text;
};

struct Rule {
  std::string name;
  std::size_t line;
  Formula condition;
  std::uint32_t priority;
  Literals action;
  std::vector<Write> writes;  ///< The same action.
  std::string condition_text;
  std::string wildcard;  ///< Its sources, if they are written with `*`.
};

/// A rule in one of its source states.
struct Transition {
  Id rule;
  Id source;
  Id target;
};

[[noreturn]] void refuse_unknown(std::string_view what, std::string_view name,
                                 const std::vector<std::string_view>& known);

/// The declarations of one name space.
template <typename Item>
class Declared {
 public:
  /// Returns false, and adds nothing, if the name is taken.
  bool add(Item item) {
    const bool fresh = ids_.try_emplace(item.name, size()).second;
    if (fresh) items_.push_back(std::move(item));
    return fresh;
  }

  [[nodiscard]] std::optional<Id> find(std::string_view name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? std::nullopt : std::optional{found->second};
  }

  /// For a name from the application. Throws std::invalid_argument if it is unknown.
  [[nodiscard]] Id require(std::string_view what, std::string_view name) const {
    if (const auto id = find(name)) return *id;
    refuse_unknown(what, name, names());
  }

  [[nodiscard]] std::vector<std::string_view> names() const {
    std::vector<std::string_view> names;
    names.reserve(items_.size());
    for (const Item& item : items_) names.emplace_back(item.name);
    return names;
  }

  [[nodiscard]] std::vector<std::string> names(const Ids& ids) const {
    std::vector<std::string> names;
    names.reserve(ids.size());
    for (const Id id : ids) names.push_back(items_[id].name);
    return names;
  }

  [[nodiscard]] Id size() const { return static_cast<Id>(items_.size()); }
  const Item& operator[](Id id) const { return items_[id]; }
  Item& operator[](Id id) { return items_[id]; }
  [[nodiscard]] auto begin() { return items_.begin(); }
  [[nodiscard]] auto end() { return items_.end(); }
  [[nodiscard]] auto begin() const { return items_.begin(); }
  [[nodiscard]] auto end() const { return items_.end(); }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<Item> items_;
  std::unordered_map<std::string, Id, Hash, std::equal_to<>> ids_;
};

struct Model {
  std::string name;
  std::string file;
  Declared<Quantity> quantities;
  Declared<Variable> variables;
  Declared<Sensor> sensors;
  Declared<State> states;
  Declared<Rule> rules;
  std::vector<Transition> transitions;
  std::vector<Assumption> assumptions;
  std::vector<Property> properties;
  Id initial_state = 0;
  Assignment initial_assignment;

  [[nodiscard]] const Rule& rule_of(Id transition) const { return rules[transitions[transition].rule]; }
  [[nodiscard]] Ids transitions_of(Id rule) const;
  /// A state's exits in runs of equal priority, the winning run first.
  [[nodiscard]] std::vector<std::span<const Id>> ranks(Id state) const;
  /// The variables that a state's conditions mention, sorted.
  [[nodiscard]] Ids read_in(Id state) const;
  [[nodiscard]] Ids all_variables() const;
  /// For each variable, whether some action names it.
  [[nodiscard]] std::vector<bool> written() const;
  /// The longest period of some sensors, if they all have one.
  [[nodiscard]] std::optional<std::chrono::milliseconds> longest_period(const Ids& awaited) const;
};

const Model& model_of(const Machine& machine);

}  // namespace infuse::adapt
