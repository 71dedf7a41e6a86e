// Machines with numbers, choices and properties, and `running` done by brute force over a grid of real values. Nothing
// here knows of cells or diagrams.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <map>
#include <random>
#include <set>

#include <infuse/adapt.hpp>

namespace brute {

using infuse::adapt::Kind;
using infuse::adapt::MachineBuilder;
using Scalar = std::variant<bool, double, std::string>;

/// An index into each variable's grid.
using Values = std::vector<std::size_t>;

struct Point {
  std::size_t state;
  Values values;
  auto operator<=>(const Point&) const = default;
};

struct Formula {
  std::string text;
  std::function<bool(const Point&)> holds;
};

struct Variable {
  std::vector<Scalar> grid;  // the constants first, and then a value in each gap that they leave
  std::size_t constants;
  std::optional<std::size_t> sensor;
};

struct Rule {
  std::set<std::size_t> sources;
  std::size_t target;
  Formula condition;
  std::uint32_t priority;
  std::map<std::size_t, std::size_t> action;
};

inline std::size_t index_of(const std::string& name) { return std::stoul(name.substr(1)); }

/// State i is called Si, and likewise Ri, vi and sensor Xi, whose period is i + 1 seconds.
class Machine {
 public:
  explicit Machine(std::uint32_t seed) : random_(seed), sensors(2 + below(2)), states(2 + below(4)) {
    add_variables();
    for (std::size_t count = below(3); assumptions.size() < count;) {
      const Formula formula = any_formula(1, false);
      if (formula.holds(start)) builder.assume(assumptions.emplace_back(formula).text);
    }
    for (std::size_t s = 0; s < states; ++s) {
      if (below(3) == 0) invariants[s] = any_formula(1, false);
      builder.state({fmt::format("S{}", s), s == 0, invariants.contains(s) ? invariants[s].text : ""});
    }
    for (const std::size_t count = states + below(states + 2); rules.size() < count;) add_rule();
    always = any_formula(2, true);
    home = below(states);
    builder.always(always.text).recoverable(fmt::format("S{}", home));
  }

  [[nodiscard]] bool is_valid(const Point& at) const {
    return std::ranges::all_of(assumptions, [&](const Formula& formula) { return formula.holds(at); });
  }

  [[nodiscard]] std::vector<std::size_t> enabled(const Point& at) const {
    std::map<std::uint32_t, std::vector<std::size_t>> by_priority;
    for (std::size_t r = 0; r < rules.size(); ++r) {
      if (rules[r].sources.contains(at.state) && rules[r].condition.holds(at))
        by_priority[rules[r].priority].push_back(r);
    }
    return by_priority.empty() ? std::vector<std::size_t>{} : by_priority.begin()->second;
  }

  [[nodiscard]] std::optional<Point> fire(Point at, std::size_t rule) const {
    at.state = rules[rule].target;
    for (const auto& [variable, value] : rules[rule].action) at.values[variable] = value;
    return is_valid(at) ? std::optional{at} : std::nullopt;
  }

  /// Valid or not.
  [[nodiscard]] std::vector<Point> reports(const Point& at, std::size_t sensor) const {
    std::vector<Point> points{at};
    for (std::size_t v = 0; v < variables.size(); ++v) {
      if (variables[v].sensor != sensor) continue;
      for (Point point : std::exchange(points, {})) {
        for (point.values[v] = 0; point.values[v] < variables[v].grid.size(); ++point.values[v])
          points.push_back(point);
      }
    }
    return points;
  }

  [[nodiscard]] Point with_report_of(Point at, std::size_t sensor, const Point& source) const {
    for (std::size_t v = 0; v < variables.size(); ++v) {
      if (variables[v].sensor == sensor) at.values[v] = source.values[v];
    }
    return at;
  }

  /// As a runner does, with the rules that it fires. It stops short of a repeat or a broken assumption.
  Point settle(Point at, std::vector<std::size_t>* fired = nullptr) const {
    for (std::set<Point> visited{at}; !enabled(at).empty();) {
      const std::optional<Point> next = fire(at, enabled(at).front());
      if (!next || !visited.insert(*next).second) break;
      if (fired != nullptr) fired->push_back(enabled(at).front());
      at = *next;
    }
    return at;
  }

  /// The place on the grid that no formula can tell from a value.
  [[nodiscard]] std::size_t on_grid(std::size_t v, const Scalar& value) const {
    const auto& [grid, constants, sensor] = variables[v];
    const auto is_alike = [&](const Scalar& place) {
      return std::all_of(grid.begin(), grid.begin() + static_cast<std::ptrdiff_t>(constants),
                         [&](const Scalar& constant) {
                           return (place == constant) == (value == constant) &&
                                  (value.index() != 1 || (place < constant) == (value < constant));
                         });
    };
    return static_cast<std::size_t>(std::ranges::find_if(grid, is_alike) - grid.begin());
  }

  [[nodiscard]] infuse::adapt::VariableValue named(std::size_t v, std::size_t place) const {
    infuse::adapt::VariableValue value{fmt::format("v{}", v), false};
    value.value = variables[v].grid[place];
    return value;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  [[nodiscard]] std::string literal(std::size_t v, std::size_t place, std::string_view sign) const {
    const Scalar& value = variables[v].grid[place];
    if (const bool* truth = std::get_if<bool>(&value)) return fmt::format("{}v{}", *truth ? "" : "not ", v);
    if (const double* number = std::get_if<double>(&value)) return fmt::format("v{} {} {}", v, sign, *number);
    return fmt::format(R"(v{} {} "{}")", v, sign, std::get<std::string>(value));
  }

  void add_variables() {
    using namespace std::string_literals;
    std::vector<std::vector<std::string>> sensed(sensors);
    std::vector<std::string> initially;
    const std::size_t settings = below(3);
    const std::size_t count = sensors + below(2) + settings;
    for (std::size_t v = 0, points = 1; v < count; points *= variables[v++].grid.size()) {
      const std::size_t type = points > 15 ? 0 : below(3);
      Variable& variable = variables.emplace_back(type == 0   ? Variable{{false, true}, 2}
                                                  : type == 1 ? Variable{{-2.0, 0.5, -3.0, 0.0, 9.0}, 2}
                                                              : Variable{{"a"s, "b"s, "z"s}, 2});
      if (v < count - settings) variable.sensor = v % sensors;
      const std::string name = fmt::format("v{}", v);
      variable.sensor ? void(sensed[*variable.sensor].push_back(name)) : void(builder.setting(name));
      initially.push_back(literal(v, start.values.emplace_back(below(variable.constants)), "=="));
    }
    for (std::size_t x = 0; x < sensors; ++x)
      builder.sensor(fmt::format("X{}", x), sensed[x], std::chrono::seconds{x + 1});
    builder.initially(initially);
  }

  Formula any_comparison() {
    const std::size_t v = below(variables.size());
    const std::size_t place = below(variables[v].constants);
    const std::vector<Scalar>& grid = variables[v].grid;
    const std::size_t sign = below(std::array<std::size_t, 3>{1, 6, 2}.at(grid[0].index()));
    std::vector<bool> truths;
    truths.reserve(grid.size());
    for (const Scalar& a : grid) {
      const Scalar& b = grid[place];
      truths.push_back(std::array{a == b, a != b, a<b, a <= b, a> b, a >= b}.at(sign));
    }
    return {literal(v, place, std::array{"==", "!=", "<", "<=", ">", ">="}.at(sign)),
            [v, truths](const Point& at) -> bool { return truths[at.values[v]]; }};
  }

  Formula any_formula(int depth, bool may_name_states) {
    if (may_name_states && below(5) == 0) {
      const std::size_t state = below(states);
      return {fmt::format("in S{}", state), [state](const Point& at) { return at.state == state; }};
    }
    if (depth == 0 || below(4) == 0) return any_comparison();
    const Formula a = any_formula(depth - 1, may_name_states);
    const Formula b = any_formula(depth - 1, may_name_states);
    const std::size_t word = below(5);
    return {fmt::format("({} {} {})", a.text,
                        word == 0   ? "or"
                        : word == 1 ? "implies"
                                    : "and",
                        b.text),
            [=](const Point& at) {
              return word < 2 ? a.holds(at) == (word == 0) || b.holds(at) : a.holds(at) && b.holds(at);
            }};
  }

  void add_rule() {
    const std::size_t first = rules.size() < states ? rules.size() : below(states);
    const std::size_t target = rules.size() < states ? (first + 1) % states : below(states);
    Rule& rule = rules.emplace_back(Rule{{first}, target, any_formula(2, false), static_cast<std::uint32_t>(below(3))});
    MachineBuilder::Rule built{fmt::format("R{}", rules.size() - 1),
                               {fmt::format("S{}", first)},
                               fmt::format("S{}", target),
                               rule.condition.text,
                               rule.priority};
    if (below(6) == 0) {
      built.from = {"*"};
      built.except = {built.to};
      for (std::size_t s = 0; s < states; ++s) rule.sources.insert(s);
      rule.sources.erase(target);
    }
    for (std::size_t left = below(2) * (1 + below(2)); left > 0; --left) {
      const std::size_t v = std::max(below(variables.size()), below(variables.size()));
      const auto [write, fresh] = rule.action.emplace(v, below(variables[v].constants));
      if (fresh) built.action.push_back(literal(v, write->second, "="));
    }
    builder.rule(built);
  }

  std::mt19937 random_;

 public:
  MachineBuilder builder{"Random"};
  std::size_t sensors;
  std::size_t states;
  std::vector<Variable> variables;
  Point start{0, {}};
  std::vector<Formula> assumptions;
  std::map<std::size_t, Formula> invariants;
  std::vector<Rule> rules;
  Formula always;
  std::size_t home = 0;
};

/// The state is part of it only for the kinds that have a finding for each.
struct Fault {
  Kind kind;
  std::vector<std::size_t> rules{};
  std::size_t state_or_sensor = 0;
  auto operator<=>(const Fault&) const = default;
};

struct Facts {
  std::set<Point> examples;
  std::set<std::size_t> others;  // the sensors that are awaited, or the rules that outrank
};

class Search {
 public:
  explicit Search(const Machine& machine) : machine_(machine) {
    distances[machine.start] = 0;
    std::vector<Point> queue{machine.start};
    for (std::size_t i = 0; i < queue.size(); ++i) {
      const Point at = queue[i];
      for (const Point& next : successors_[at] = successors(at)) {
        if (distances.try_emplace(next, distances[at] + 1).second) queue.push_back(next);
      }
    }
    for (const Point& at : queue) judge(at);
    add_absences();
  }

  /// Whether the order of two reports matters, given what each would lead to alone.
  [[nodiscard]] bool diverges(const Point& early, std::size_t late_sensor, const Point& both) const {
    const auto is_stable = [&](const Point& at) { return machine_.enabled(at).empty(); };
    const Point first = machine_.settle(early);
    const Point second = machine_.with_report_of(first, late_sensor, both);
    if (!machine_.is_valid(both) || !is_stable(first) || !machine_.is_valid(second)) return false;
    Point apart = machine_.settle(second);
    const Point together = machine_.settle(both);
    if (!is_stable(apart) || !is_stable(together)) return false;
    for (std::size_t x = 0; x < machine_.sensors; ++x) apart = machine_.with_report_of(apart, x, together);
    return apart != together;
  }

  std::map<Point, std::size_t> distances;
  std::map<Fault, Facts> faults;                        // but for cycles
  std::set<std::pair<std::size_t, std::size_t>> loops;  // each state and rule that is on one

 private:
  [[nodiscard]] std::vector<Point> successors(const Point& at) const {
    std::vector<Point> points;
    for (const std::size_t rule : machine_.enabled(at)) {
      if (const auto next = machine_.fire(at, rule)) points.push_back(*next);
    }
    for (std::size_t x = 0; x < machine_.sensors && machine_.enabled(at).empty(); ++x) {
      std::ranges::copy_if(machine_.reports(at, x), std::back_inserter(points),
                           [&](const Point& p) { return machine_.is_valid(p); });
    }
    return points;
  }

  [[nodiscard]] bool leads_to(const Point& from, bool by_firings,
                              const std::function<bool(const Point&)>& is_goal) const {
    std::set<Point> seen{from};
    for (std::vector<Point> pending{from}; !pending.empty();) {
      const Point at = pending.back();
      pending.pop_back();
      if (is_goal(at)) return true;
      if (by_firings && machine_.enabled(at).empty()) continue;
      for (const Point& next : successors_.at(at)) {
        if (seen.insert(next).second) pending.push_back(next);
      }
    }
    return false;
  }

  void judge(const Point& at) {
    const std::vector<std::size_t> enabled = machine_.enabled(at);
    for (const std::size_t rule : enabled) {
      alive_.insert(rule);
      for (const std::size_t rival : enabled) {
        if (rule < rival) faults[{Kind::nondeterminism, {rule, rival}}].examples.insert(at);
      }
      const std::optional<Point> next = machine_.fire(at, rule);
      if (!next) faults[{Kind::assumption_violation, {rule}, at.state}].examples.insert(at);
      if (next && leads_to(*next, true, [&](const Point& p) { return p == at; })) loops.emplace(at.state, rule);
    }
    if (!leads_to(at, false, [&](const Point& p) { return p.state == machine_.home; })) {
      faults[{Kind::unrecoverable}].examples.insert(at);
    }
    if (!enabled.empty()) return;
    const auto invariant = machine_.invariants.find(at.state);
    if (invariant != machine_.invariants.end() && !invariant->second.holds(at)) {
      faults[{Kind::invariant_violation, {}, at.state}].examples.insert(at);
    }
    if (!machine_.always.holds(at)) faults[{Kind::always_violation}].examples.insert(at);
    for (std::size_t x = 0; x < machine_.sensors; ++x) {
      for (const Point& early : machine_.reports(at, x)) {
        for (const std::size_t y : awaited(early)) {
          if (y == x) continue;
          Facts& facts = faults[{Kind::hazard, {machine_.enabled(early).front()}, x}];
          facts.examples.insert(at);
          facts.others.insert(y);
        }
      }
    }
  }

  const std::set<std::size_t>& awaited(const Point& early) {
    const auto [entry, fresh] = awaited_.try_emplace(early);
    if (!fresh || !machine_.is_valid(early) || machine_.enabled(early).empty()) return entry->second;
    for (std::size_t y = 0; y < machine_.sensors; ++y) {
      const auto shows_it = [&](const Point& both) { return diverges(early, y, both); };
      if (std::ranges::any_of(machine_.reports(early, y), shows_it)) entry->second.insert(y);
    }
    return entry->second;
  }

  void add_absences() {
    for (std::size_t s = 0; s < machine_.states; ++s) {
      if (std::ranges::none_of(distances, [&](const auto& entry) { return entry.first.state == s; })) {
        faults[{Kind::unreachable_state, {}, s}];
      }
    }
    for (std::size_t r = 0; r < machine_.rules.size(); ++r) {
      if (alive_.contains(r)) continue;
      Facts& facts = faults[{Kind::dead_rule, {r}}];
      for (const auto& [at, distance] : distances) {
        if (!machine_.rules[r].sources.contains(at.state) || !machine_.rules[r].condition.holds(at)) continue;
        for (const std::size_t winner : machine_.enabled(at)) facts.others.insert(winner);
      }
    }
  }

  const Machine& machine_;
  std::map<Point, std::vector<Point>> successors_;
  std::map<Point, std::set<std::size_t>> awaited_;
  std::set<std::size_t> alive_;
};

}  // namespace brute
