// A machine with its names resolved. Everything is numbered in declaration order.
#pragma once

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
  void set(Id variable, bool value);
  void apply(const Literals& literals);
  [[nodiscard]] Literals values_of(const Ids& variables) const;
  [[nodiscard]] const Ids& true_variables() const { return true_variables_; }

 private:
  Ids true_variables_;
};

/// `true` is an empty `all` and `false` an empty `any`. The parser limits the depth, so walks may recurse.
enum class Operator : std::uint8_t { variable, negation, all, any };

struct Formula {
  Operator op;
  Id variable = 0;
  std::vector<Formula> operands;

  [[nodiscard]] bool holds(const Assignment& assignment) const;
  /// Appends each mention of a variable, from left to right.
  void mentions(Ids& variables) const;
};

struct Variable {
  std::string name;
  std::optional<Id> sensor;  ///< None for a setting.
  std::size_t line;
  std::size_t column;
};

struct Sensor {
  std::string name;
  std::optional<std::chrono::milliseconds> period;
};

struct Assumption {
  Formula formula;
  std::size_t line;
};

struct State {
  std::string name;
  std::size_t line;
  std::optional<Formula> invariant;
  Ids exits;    ///< Transitions, by priority and then in declaration order.
  Ids entries;  ///< Transitions.
};

struct Rule {
  std::string name;
  std::size_t line;
  Formula condition;
  std::uint32_t priority;
  Literals action;
};

/// A rule in one of its source states.
struct Transition {
  Id rule;
  Id source;
  Id target;
};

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
    const auto found = ids_.find(std::string{name});
    return found == ids_.end() ? std::nullopt : std::optional{found->second};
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

 private:
  std::vector<Item> items_;
  std::unordered_map<std::string, Id> ids_;
};

struct Model {
  std::string name;
  std::string file;
  Declared<Variable> variables;
  Declared<Sensor> sensors;
  Declared<State> states;
  Declared<Rule> rules;
  std::vector<Transition> transitions;
  std::vector<Assumption> assumptions;
  Id initial_state = 0;
  Assignment initial_assignment;

  [[nodiscard]] const Rule& rule_of(Id transition) const { return rules[transitions[transition].rule]; }
  /// A state's exits in runs of equal priority, the winning run first.
  [[nodiscard]] std::vector<std::span<const Id>> ranks(Id state) const;
  /// The variables that a state's conditions mention, sorted.
  [[nodiscard]] Ids read_in(Id state) const;
  [[nodiscard]] Ids all_variables() const;
  /// For each variable, whether some action names it.
  [[nodiscard]] std::vector<bool> written() const;
};

const Model& model_of(const Machine& machine);

}  // namespace infuse::adapt
