// Seeded random machines, after section 8.5 of Sama's thesis: every state but the first is entered from another, a
// state has one to eight rules, a condition joins one to five literals with `and` or `or`, and every variable is read.
// The benchmark and the tests share it. A seed gives the same machine with every standard library.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <infuse/adapt.hpp>

namespace random_machine {

struct Size {
  std::size_t states;  ///< At least two.
  std::size_t rules;   ///< At least one for each state.
  std::size_t variables;
};

/// What the thesis's machines do not have. Chances are in percent.
struct Extras {
  std::size_t sensors = 1;
  std::size_t settings = 0;
  std::size_t assumptions = 0;
  unsigned actions = 0;
  unsigned invariants = 0;
  unsigned equal_priorities = 0;
  unsigned shared_rules = 0;
  unsigned self_loops = 0;
  unsigned initially = 0;
};

constexpr Extras every_extra(std::size_t sensors, std::size_t settings, std::size_t assumptions) {
  return {sensors, settings, assumptions, 35, 50, 30, 15, 10, 25};
}

struct Literal {
  std::size_t variable;
  bool value;
  bool joins_with_and = false;  ///< In a chain: how it joins all that come before it.
};

using Chain = std::vector<Literal>;

struct Rule {
  std::vector<std::size_t> sources;
  std::size_t target = 0;
  Chain condition;
  std::uint32_t priority = 0;
  std::vector<Literal> action;
};

/// State i is called Si, and likewise Ri, vi and sensor Xi. S0 is initial.
struct Blueprint {
  std::size_t sensors = 0;
  std::vector<std::optional<std::size_t>> sensor_of;  ///< By variable.
  std::vector<bool> initially;                        ///< By variable.
  std::vector<Chain> assumptions;
  std::vector<Chain> invariants;  ///< By state; empty for none.
  std::vector<Rule> rules;
};

/// The first sensor has no period.
inline std::optional<std::chrono::milliseconds> period_of(std::size_t sensor) {
  return sensor == 0 ? std::nullopt : std::optional{std::chrono::seconds{sensor}};
}

template <typename ValueOf>
bool holds(const Chain& chain, const ValueOf& value_of) {
  bool result = false;
  for (const Literal& literal : chain) {
    const bool next = value_of(literal.variable) == literal.value;
    result = literal.joins_with_and && &literal != &chain.front() ? result && next : result || next;
  }
  return result;
}

class Generator {
 public:
  Generator(Size size, Extras extras, std::uint32_t seed) : size_(size), extras_(extras), random_(seed) {}

  Blueprint blueprint() && {
    plan_.sensors = extras_.sensors;
    for (std::size_t v = 0; v < size_.variables; ++v) {
      const bool sensed = v < size_.variables - extras_.settings;
      plan_.sensor_of.push_back(sensed ? std::optional{v % extras_.sensors} : std::nullopt);
      plan_.initially.push_back(chance(extras_.initially));
    }
    while (plan_.assumptions.size() < extras_.assumptions) {
      const Chain chain = filled({}, 2 + below(2));
      if (holds(chain, [&](std::size_t v) -> bool { return plan_.initially[v]; })) plan_.assumptions.push_back(chain);
    }
    for (std::size_t s = 0; s < size_.states; ++s) {
      plan_.invariants.push_back(chance(extras_.invariants) ? filled({}, 1 + below(3)) : Chain{});
    }
    add_rules();
    add_conditions();
    return std::move(plan_);
  }

 private:
  static constexpr std::size_t most_rules_per_state = 8;
  static constexpr std::size_t most_literals = 5;

  void add_rules() {
    const std::size_t most = std::max(most_rules_per_state, (size_.rules + size_.states - 1) / size_.states);
    std::vector<std::size_t> counts(size_.states, 1);
    for (std::size_t placed = size_.states; placed < size_.rules; ++placed) {
      ++counts[draw(size_.states, [&](std::size_t s) { return counts[s] < most; })];
    }
    for (std::size_t source = 0; source < size_.states; ++source) {
      std::uint32_t priority = 0;
      for (std::size_t i = 0; i < counts[source]; ++i) {
        const auto other_state = [&] { return draw(size_.states, [&](std::size_t s) { return s != source; }); };
        Rule& rule = plan_.rules.emplace_back(Rule{.sources = {source}});
        rule.target = chance(extras_.self_loops) ? source : other_state();
        rule.priority = chance(extras_.equal_priorities) ? priority : ++priority;
        if (chance(extras_.shared_rules)) rule.sources.push_back(other_state());
        if (chance(extras_.actions)) rule.action = filled({}, 1 + below(2));
      }
    }
    std::vector<bool> taken(size_.rules);
    for (std::size_t state = 1; state < size_.states; ++state) {
      const std::size_t entry =
          draw(size_.rules, [&](std::size_t r) { return !taken[r] && plan_.rules[r].sources.front() != state; });
      taken[entry] = true;
      plan_.rules[entry].target = state;
    }
  }

  void add_conditions() {
    for (std::size_t v = 0; v < size_.variables; ++v) {
      const auto has_room = [&](std::size_t r) { return plan_.rules[r].condition.size() < most_literals; };
      plan_.rules[draw(size_.rules, has_room)].condition.push_back({v, chance(50), chance(50)});
    }
    for (Rule& rule : plan_.rules) rule.condition = filled(rule.condition, 1 + below(most_literals));
  }

  /// Adds literals of other variables, at random places, up to a length.
  Chain filled(Chain chain, std::size_t length) {
    while (chain.size() < std::min(length, size_.variables)) {
      const auto is_new = [&](std::size_t v) { return std::ranges::count(chain, v, &Literal::variable) == 0; };
      const Literal literal{draw(size_.variables, is_new), chance(50), chance(50)};
      chain.insert(chain.begin() + static_cast<std::ptrdiff_t>(below(chain.size() + 1)), literal);
    }
    return chain;
  }

  /// A number below `bound` that fits, if there is one.
  template <typename Fits>
  std::size_t draw(std::size_t bound, const Fits& fits) {
    std::size_t number = below(bound);
    for (std::size_t tries = 0; tries < 20 * bound && !fits(number); ++tries) number = below(bound);
    return number;
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool chance(unsigned percent) { return below(100) < percent; }

  Size size_;
  Extras extras_;
  std::mt19937 random_;
  Blueprint plan_;
};

inline Blueprint generate(Size size, std::uint32_t seed, Extras extras = {}) {
  return Generator{size, extras, seed}.blueprint();
}

inline std::string text_of(const Literal& literal) {
  return fmt::format("{}v{}", literal.value ? "" : "not ", literal.variable);
}

inline std::string text_of(const Chain& chain) {
  std::string text;
  for (const Literal& literal : chain) {
    if (!text.empty()) text = fmt::format("({}) {} ", text, literal.joins_with_and ? "and" : "or");
    text += text_of(literal);
  }
  return text;
}

inline infuse::adapt::MachineBuilder builder_of(const Blueprint& plan) {
  infuse::adapt::MachineBuilder builder{"Random"};
  std::vector<std::vector<std::string>> sensed(plan.sensors);
  std::vector<std::string> initially;
  for (std::size_t v = 0; v < plan.sensor_of.size(); ++v) {
    const std::string name = text_of(Literal{v, true});
    if (plan.initially[v]) initially.push_back(name);
    if (plan.sensor_of[v]) {
      sensed[*plan.sensor_of[v]].push_back(name);
    } else {
      builder.setting(name);
    }
  }
  for (std::size_t x = 0; x < plan.sensors; ++x) builder.sensor(fmt::format("X{}", x), sensed[x], period_of(x));
  builder.initially(initially);
  for (const Chain& assumption : plan.assumptions) builder.assume(text_of(assumption));
  for (std::size_t s = 0; s < plan.invariants.size(); ++s) {
    builder.state({fmt::format("S{}", s), s == 0, text_of(plan.invariants[s])});
  }
  for (std::size_t r = 0; r < plan.rules.size(); ++r) {
    const Rule& rule = plan.rules[r];
    infuse::adapt::MachineBuilder::Rule built{
        fmt::format("R{}", r), {}, fmt::format("S{}", rule.target), text_of(rule.condition), rule.priority};
    for (const std::size_t source : rule.sources) built.from.push_back(fmt::format("S{}", source));
    for (const Literal& literal : rule.action) built.action.push_back(text_of(literal));
    builder.rule(built);
  }
  return builder;
}

}  // namespace random_machine
