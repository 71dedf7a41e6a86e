// How a runner's core is set up: from a machine and its hazards, and from a saved state.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "adapt/output/spelling.hpp"
#include "adapt/runner/core.hpp"

namespace infuse::adapt {
namespace {

std::optional<Id> exit_named(const Model& model, Id state, std::string_view rule) {
  const Ids& exits = model.states[state].exits;
  const auto exit = std::ranges::find(exits, rule, [&](Id id) -> std::string_view { return model.rule_of(id).name; });
  return exit == exits.end() ? std::nullopt : std::optional{*exit};
}

/// Where the rule of a hazard is to be held back.
Ids transitions_of(const Model& model, const Finding& finding) {
  Ids transitions;
  for (const std::string& state : finding.states.empty() ? std::vector{finding.state} : finding.states) {
    const Id source = model.states.require("state", state);
    const auto exit = finding.rules.empty() ? std::nullopt : exit_named(model, source, finding.rules.front());
    if (!exit) throw std::invalid_argument("the hazard is not one of this machine");
    transitions.push_back(*exit);
  }
  return transitions;
}

std::chrono::milliseconds delay_of(const Finding& finding) {
  constexpr std::chrono::hours longest_period{999'999'999};
  const auto& delay = finding.hazard->delay;
  if (delay && delay->count() > 0 && *delay <= longest_period) return *delay;
  throw std::invalid_argument(
      fmt::format("{} has a hazard with no safe delay; give each sensor that it awaits a period with 'every': {}",
                  finding.rules.at(0), fmt::join(finding.hazard->awaits, ", ")));
}

}  // namespace

Runner::Core::Tables Runner::Core::tables_for(const Model& model, std::span<const Finding> findings) {
  std::vector<Ids> assumptions_of(model.quantities.size());
  for (Id assumption = 0; assumption < model.assumptions.size(); ++assumption) {
    Ids mentioned;
    model.assumptions[assumption].formula.mentions(mentioned);
    for (const Id variable : mentioned) assumptions_of[model.variables[variable].quantity].push_back(assumption);
  }
  const auto assumptions_on = [&](const Ids& quantities) {
    Ids all;
    for (const Id quantity : quantities) std::ranges::copy(assumptions_of[quantity], std::back_inserter(all));
    make_set(all);
    return all;
  };

  Tables tables;
  for (const Sensor& sensor : model.sensors) tables.assumptions_of_sensor.push_back(assumptions_on(sensor.quantities));
  for (const Rule& rule : model.rules) {
    Ids written(rule.writes.size());
    std::ranges::transform(rule.writes, written.begin(), &Write::quantity);
    tables.assumptions_of_rule.push_back(assumptions_on(written));
    std::ranges::copy(written, std::back_inserter(tables.written));
  }
  make_set(tables.written);
  for (const Finding& finding : findings) {
    if (!finding.hazard) continue;
    for (const Id transition : transitions_of(model, finding)) {
      auto& delay = tables.delays[{transition, model.sensors.require("sensor", finding.hazard->sensor)}];
      delay = std::max(delay, delay_of(finding));
    }
  }
  return tables;
}

Saved Runner::Core::saved() const {
  Saved saved{.machine = model_->name, .state = model_->states[now_.state].name, .clock = clock_};
  for (Id quantity = 0; quantity < model_->quantities.size(); ++quantity) saved.values.push_back(now_.named(quantity));
  for (const auto& [transition, due] : holds_) saved.holds.push_back({model_->rule_of(transition).name, due});
  for (std::size_t i = 0; i < is_broken_.size(); ++i) {
    if (is_broken_[i]) saved.broken.push_back(claim(i));
  }
  if (!is_at_rest_ && !due_ && !enabled_.empty()) saved.broken.push_back(stuck_at(enabled_.front()));
  return saved;
}

bool Runner::Core::restore(const Saved& saved) {
  const Model& model = *model_;
  if (saved.machine != model.name) refuse_saved(fmt::format("is that of {}, and not {}", saved.machine, model.name));
  const std::optional<Id> state = model.states.find(saved.state);
  if (!state) refuse_saved(fmt::format("is in {}, which the machine no longer has", saved.state));
  now_.state = *state;
  for (const auto& [name, value] : saved.values) {
    const std::optional<Id> quantity = model.quantities.find(name);
    if (!quantity) continue;
    if (const Scalar& own = now_.value(*quantity); own.index() != value.index()) {
      refuse_saved(fmt::format("has {} for '{}', which is now {}", spelt(value), name, type_name(own)));
    }
    now_.set(*quantity, value);
  }
  for (const Assumption& assumption : model.assumptions) {
    if (!now_.holds(assumption.formula)) refuse_saved(fmt::format("breaks the assumption on line {}", assumption.line));
  }
  for (std::size_t i = 0; i < is_broken_.size(); ++i) is_broken_[i] = std::ranges::count(saved.broken, claim(i)) != 0;

  clock_ = saved.clock;
  now_.find_enabled(enabled_);
  for (const auto& [rule, due] : saved.holds) {
    const std::optional<Id> exit = exit_named(model, *state, rule);
    if (!exit) continue;
    holds_.push_back({*exit, due});
    if (!enabled_.empty() && enabled_.front() == *exit) due_ = due;
  }
  return !due_ && (enabled_.empty() || std::ranges::count(saved.broken, stuck_at(enabled_.front())) == 0);
}

}  // namespace infuse::adapt
