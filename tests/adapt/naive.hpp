// The definitions of docs/adaptation.md, run literally on a blueprint. It shares no code with the library.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <infuse/adapt.hpp>

#include "generator.hpp"

namespace naive {

using infuse::adapt::Kind;
using infuse::adapt::Step;
using Bits = std::size_t;  // an assignment, or a set of variables
using Indexes = std::vector<std::size_t>;

struct Configuration {
  std::size_t state;
  Bits bits;
  auto operator<=>(const Configuration&) const = default;
};

struct Fault {
  Kind kind;
  std::size_t state;
  Indexes rules{};
  std::size_t sensor = 0;
  auto operator<=>(const Fault&) const = default;
};

struct Facts {
  std::set<Bits> examples;
  std::set<std::tuple<Bits, Bits, Bits>> witnesses;  ///< Of a hazard.
  std::set<std::size_t> awaits;
};

class Machine {
 public:
  explicit Machine(random_machine::Blueprint plan) : plan_(std::move(plan)) {
    for (std::size_t v = 0; v < plan_.sensor_of.size(); ++v) start_.bits |= plan_.initially[v] ? bit(v) : 0;
    for (Bits bits = 0; bits < bit(plan_.sensor_of.size()); ++bits) {
      const auto is_true = [&](const auto& assumption) { return holds(assumption, bits); };
      if (std::ranges::all_of(plan_.assumptions, is_true)) valid_.insert(bits);
    }
    distances_ = explore(start_, true);
  }

  [[nodiscard]] Configuration start() const { return start_; }
  [[nodiscard]] std::size_t distance(Configuration at) const { return distances_.at(at); }

  /// Where the steps lead, or nothing if one is not allowed.
  [[nodiscard]] std::optional<Configuration> replay(Configuration at, const std::vector<Step>& trace) const {
    for (const Step& step : trace) {
      const auto allowed = steps(at);
      const auto found = std::ranges::find(allowed, step, &Edge::step);
      if (found == allowed.end()) return std::nullopt;
      at = found->to;
    }
    return at;
  }

  [[nodiscard]] std::map<Fault, Facts> faults(bool only_reachable) const {
    std::map<Fault, Facts> found;
    std::set<std::pair<std::size_t, std::size_t>> live;
    std::set<std::pair<std::size_t, std::size_t>> edges;
    for (std::size_t state = 0; state < plan_.invariants.size(); ++state) {
      for (const Bits bits : valid_) {
        const Configuration at{state, bits};
        if (only_reachable && !distances_.contains(at)) continue;
        for (const std::size_t rule : enabled(at)) {
          live.emplace(state, rule);
          if (fire(at, rule)) edges.emplace(state, plan_.rules[rule].target);
          add_rule_faults(at, rule, found);
        }
        if (!enabled(at).empty()) continue;
        if (only_reachable && !plan_.invariants[state].empty() && !holds(plan_.invariants[state], bits)) {
          found[{Kind::invariant_violation, state}].examples.insert(bits);
        }
        for (std::size_t sensor = 0; sensor < plan_.sensors; ++sensor) add_hazards(at, sensor, found);
      }
    }
    std::set<std::size_t> reached{0};
    for (std::size_t round = 0; round < plan_.invariants.size(); ++round) {
      for (const auto& [from, to] : edges) reached.insert(reached.contains(from) ? to : 0);
    }
    for (std::size_t state = 0; state < plan_.invariants.size(); ++state) {
      if (!reached.contains(state)) found[{Kind::unreachable_state, state}];
      if (!reached.contains(state) && only_reachable) continue;
      Indexes dead = rules_of(state);
      std::erase_if(dead, [&](std::size_t rule) { return live.contains({state, rule}); });
      for (const std::size_t rule : dead) found[{Kind::dead_rule, state, {rule}}];
      if (!dead.empty() && dead == rules_of(state)) found[{Kind::dead_state, state}];
    }
    return found;
  }

 private:
  struct Edge {
    Step step;
    Configuration to;
  };

  static Bits bit(std::size_t variable) { return Bits{1} << variable; }
  static bool holds(const random_machine::Chain& chain, Bits bits) {
    return random_machine::holds(chain, [&](std::size_t v) { return (bits & bit(v)) != 0; });
  }

  /// The variables of one sensor, or of all.
  [[nodiscard]] Bits sensed(std::optional<std::size_t> sensor = std::nullopt) const {
    Bits bits = 0;
    for (std::size_t v = 0; v < plan_.sensor_of.size(); ++v) {
      if (plan_.sensor_of[v] && (!sensor || plan_.sensor_of[v] == sensor)) bits |= bit(v);
    }
    return bits;
  }

  [[nodiscard]] Indexes rules_of(std::size_t state) const {
    Indexes rules;
    for (std::size_t r = 0; r < plan_.rules.size(); ++r) {
      if (std::ranges::count(plan_.rules[r].sources, state) != 0) rules.push_back(r);
    }
    return rules;
  }

  [[nodiscard]] const Indexes& enabled(Configuration at) const {
    const auto [entry, fresh] = enabled_.try_emplace(at);
    if (!fresh) return entry->second;
    Indexes holding = rules_of(at.state);
    std::erase_if(holding, [&](std::size_t r) { return !holds(plan_.rules[r].condition, at.bits); });
    for (const std::size_t r : holding) {
      const auto outranks = [&](std::size_t q) { return plan_.rules[q].priority < plan_.rules[r].priority; };
      if (std::ranges::none_of(holding, outranks)) entry->second.push_back(r);
    }
    return entry->second;
  }

  [[nodiscard]] std::optional<Configuration> fire(Configuration at, std::size_t rule) const {
    for (const auto& literal : plan_.rules[rule].action) {
      at.bits = literal.value ? at.bits | bit(literal.variable) : at.bits & ~bit(literal.variable);
    }
    return valid_.contains(at.bits) ? std::optional{Configuration{plan_.rules[rule].target, at.bits}} : std::nullopt;
  }

  [[nodiscard]] std::vector<Edge> steps(Configuration at, bool with_moves = true) const {
    std::vector<Edge> edges;
    for (const std::size_t rule : enabled(at)) {
      if (const auto to = fire(at, rule)) edges.push_back({{Step::Verb::fire, "R" + std::to_string(rule)}, *to});
    }
    for (std::size_t v = 0; with_moves && enabled(at).empty() && v < plan_.sensor_of.size(); ++v) {
      Bits possible_without = 0;
      for (const Bits bits : valid_) possible_without |= (bits & bit(v)) == 0 ? bits : 0;
      const bool sets = (at.bits & bit(v)) == 0;
      const Bits moved = sets ? at.bits | bit(v) : at.bits & (possible_without | ~sensed());
      if (!plan_.sensor_of[v] || !valid_.contains(moved)) continue;
      edges.push_back({{sets ? Step::Verb::set : Step::Verb::clear, "v" + std::to_string(v)}, {at.state, moved}});
    }
    return edges;
  }

  [[nodiscard]] std::map<Configuration, std::size_t> explore(Configuration origin, bool with_moves) const {
    std::map<Configuration, std::size_t> distances{{origin, 0}};
    for (std::deque queue{origin}; !queue.empty(); queue.pop_front()) {
      for (const Edge& edge : steps(queue.front(), with_moves)) {
        if (distances.emplace(edge.to, distances[queue.front()] + 1).second) queue.push_back(edge.to);
      }
    }
    return distances;
  }

  void add_rule_faults(Configuration at, std::size_t rule, std::map<Fault, Facts>& found) const {
    const auto add = [&](Kind kind, const Indexes& rules) { found[{kind, at.state, rules}].examples.insert(at.bits); };
    for (const std::size_t rival : enabled(at)) {
      if (rule < rival) add(Kind::nondeterminism, {rule, rival});
    }
    const auto after = fire(at, rule);
    if (!after) return add(Kind::assumption_violation, {rule});
    for (const std::size_t next : enabled(*after)) add(Kind::race, {rule, next});
    if (explore(*after, false).contains(at)) add(Kind::cycle, {rule});
  }

  /// The hazards of a rule that has fired when the truth is `settled`.
  [[nodiscard]] std::vector<Fault> outcomes(std::size_t rule, std::size_t sensor, Configuration settled) const {
    if (!valid_.contains(settled.bits) || std::ranges::count(enabled(settled), rule) != 0) return {};
    if (enabled(settled).empty()) return {{Kind::hold_hazard, settled.state, {rule}, sensor}};
    std::vector<Fault> faults;
    for (const std::size_t due : enabled(settled)) {
      const bool outranks = plan_.rules[due].priority < plan_.rules[rule].priority;
      faults.push_back(
          {outranks ? Kind::priority_inversion_hazard : Kind::activation_hazard, settled.state, {rule, due}, sensor});
    }
    return faults;
  }

  [[nodiscard]] Indexes variants(Bits bits, Bits free) const {
    Indexes found;
    std::ranges::copy_if(valid_, std::back_inserter(found), [&](Bits other) { return ((bits ^ other) & ~free) == 0; });
    return found;
  }

  void add_hazards(Configuration at, std::size_t sensor, std::map<Fault, Facts>& found) const {
    for (const Bits early : variants(at.bits, sensed(sensor))) {
      for (const std::size_t rule : enabled({at.state, early})) {
        for (const Bits settled : variants(early, sensed() & ~sensed(sensor))) {
          for (const Fault& fault : outcomes(rule, sensor, {at.state, settled})) {
            Facts& facts = found[fault];
            facts.examples.insert(at.bits);
            facts.witnesses.emplace(at.bits, early, settled);
            for (std::size_t late = 0; late < plan_.sensors; ++late) {
              if (facts.awaits.contains(late)) continue;
              const Bits undone = (settled & ~sensed(late)) | (early & sensed(late));
              if (std::ranges::count(outcomes(rule, sensor, {at.state, undone}), fault) == 0) facts.awaits.insert(late);
            }
          }
        }
      }
    }
  }

  random_machine::Blueprint plan_;
  Configuration start_{};
  std::set<Bits> valid_;
  std::map<Configuration, std::size_t> distances_;
  mutable std::map<Configuration, Indexes> enabled_;
};

}  // namespace naive
