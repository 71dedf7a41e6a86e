// Seeded random machines over numeric sensors, in the shape of those of generator.hpp. Each literal there becomes a
// comparison of its variable with one of a few thresholds.
#pragma once

#include "generator.hpp"

namespace random_machine {

struct Numeric {
  Size size;               ///< Each variable is a sensor of its own.
  std::size_t thresholds;  ///< For each, spread over 0 to 100.
  bool only_and = false;   ///< Conditions are narrow then, so the machine often rests.
  Extras extras{};
};

inline infuse::adapt::MachineBuilder numeric_builder(const Numeric& shape, std::uint32_t seed) {
  const Blueprint plan = generate(shape.size, seed, shape.extras);
  std::mt19937 random{seed};
  const auto is_sensed = [&](std::size_t v) { return plan.sensor_of[v].has_value(); };
  const auto test = [&](const Literal& literal) {
    if (!is_sensed(literal.variable)) return text_of(literal);
    const std::size_t threshold = 100 * (1 + random() % shape.thresholds) / (shape.thresholds + 1);
    return fmt::format("v{} {} {}", literal.variable, literal.value ? ">" : "<", threshold);
  };
  const auto formula = [&](const Chain& chain) {
    std::string text;
    for (const Literal& literal : chain) {
      if (!text.empty()) text = fmt::format("({}) {} ", text, shape.only_and || literal.joins_with_and ? "and" : "or");
      text += test(literal);
    }
    return text;
  };

  infuse::adapt::MachineBuilder builder{"Numeric"};
  std::vector<std::string> initially;
  for (std::size_t v = 0; v < plan.sensor_of.size(); ++v) {
    const std::string name = fmt::format("v{}", v);
    is_sensed(v) ? builder.sensor(fmt::format("X{}", v), {name}, std::chrono::seconds{1}) : builder.setting(name);
    if (is_sensed(v)) initially.push_back(name + " == 50.5");
  }
  builder.initially(initially);
  for (std::size_t s = 0; s < plan.invariants.size(); ++s) {
    builder.state({fmt::format("S{}", s), s == 0, formula(plan.invariants[s])});
  }
  for (std::size_t r = 0; r < plan.rules.size(); ++r) {
    const Rule& rule = plan.rules[r];
    infuse::adapt::MachineBuilder::Rule built{
        fmt::format("R{}", r), {}, fmt::format("S{}", rule.target), formula(rule.condition), rule.priority};
    // The machine rests at the start, or else it might loop from there and never hear a sensor.
    if (std::ranges::count(rule.sources, 0) != 0) built.when = fmt::format("({}) and v0 > 60", built.when);
    for (const std::size_t source : rule.sources) built.from.push_back(fmt::format("S{}", source));
    for (const Literal& literal : rule.action) {
      if (!is_sensed(literal.variable)) built.action.push_back(text_of(literal));
    }
    builder.rule(built);
  }
  return builder;
}

}  // namespace random_machine
