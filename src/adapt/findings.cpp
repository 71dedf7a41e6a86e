#include "adapt/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "adapt/time_budget.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

constexpr std::size_t max_result_bytes = std::size_t{512} << 20;

std::size_t bytes_of(const std::vector<std::string>& names) {
  std::size_t bytes = 0;
  for (const std::string& name : names) bytes += sizeof(std::string) + name.size();
  return bytes;
}

std::size_t bytes_of(const std::vector<VariableValue>& values) {
  std::size_t bytes = 0;
  for (const auto& [name, value] : values) {
    const std::string* text = std::get_if<std::string>(&value);
    bytes += sizeof(VariableValue) + name.size() + (text != nullptr ? text->size() : 0);
  }
  return bytes;
}

std::size_t bytes_of(const Finding& finding) {
  std::size_t bytes = sizeof(Finding) + finding.state.size() + finding.count.size();
  bytes += bytes_of(finding.rules) + bytes_of(finding.loop) + bytes_of(finding.states) + bytes_of(finding.values);
  if (finding.example) bytes += bytes_of(*finding.example);
  if (const auto& hazard = finding.hazard) {
    bytes += bytes_of(hazard->awaits) + bytes_of(hazard->early) + bytes_of(hazard->settled);
  }
  if (finding.trace) {
    for (const Step& step : *finding.trace) bytes += sizeof(Step) + step.name.size() + bytes_of(step.values);
  }
  return bytes;
}

std::vector<bool> reached_states(const Model& model, const std::vector<Findings::Use>& uses) {
  std::vector<bool> reached(model.states.size());
  reached[model.initial_state] = true;
  for (Ids pending{model.initial_state}; !pending.empty();) {
    const Id state = pending.back();
    pending.pop_back();
    for (const Id exit : model.states[state].exits) {
      const Id target = model.transitions[exit].target;
      if (!uses[exit].leads_somewhere || reached[target]) continue;
      reached[target] = true;
      pending.push_back(target);
    }
  }
  return reached;
}

}  // namespace

void SizeLimit::add(std::size_t bytes, std::string_view advice) {
  bytes_ += bytes;
  if (bytes_ <= max_result_bytes) return;
  throw LimitError(fmt::format("the result is larger than the limit of {} MiB; {}", max_result_bytes >> 20, advice));
}

Findings::Findings(const Model& model, const std::vector<Ignore>& ignore) : model_(model), ignore_(ignore) {
  for (const auto& [kind, name] : ignore) {
    if (name.empty() || model.states.find(name) || model.rules.find(name)) continue;
    auto known = model.states.names();
    std::ranges::copy(model.rules.names(), std::back_inserter(known));
    throw std::invalid_argument(fmt::format("cannot ignore '{}': no state or rule has that name{}",
                                            syntax::printable(name), syntax::did_you_mean(name, known)));
  }
}

bool Findings::wants(Kind kind) const {
  return std::ranges::none_of(ignore_, [&](const Ignore& known) { return known.kind == kind && known.name.empty(); });
}

bool Findings::ignores(Kind kind, Id state, const Ids& rules) const {
  return std::ranges::any_of(ignore_, [&](const Ignore& known) {
    const auto is_named = [&](Id rule) { return model_.rules[rule].name == known.name; };
    return known.kind == kind &&
           (known.name.empty() || known.name == model_.states[state].name || std::ranges::any_of(rules, is_named));
  });
}

void Findings::add(Fault fault, Evidence evidence) {
  Finding finding = describe(fault, std::move(evidence));
  keep(std::move(fault), std::move(finding));
}

void Findings::add_hazard(Fault fault, Evidence evidence, const HazardEvidence& hazard) {
  Finding finding = describe(fault, std::move(evidence));
  finding.hazard = describe_hazard(fault.sensor, hazard);
  keep(std::move(fault), std::move(finding));
}

void Findings::add_cycle(const Ids& loop, Evidence evidence) {
  const Transition& first = model_.transitions[loop.front()];
  Fault fault{Kind::cycle, first.source, {first.rule}};
  Finding finding = describe(fault, std::move(evidence));
  finding.loop.reserve(loop.size());
  for (const Id transition : loop) finding.loop.push_back(model_.rule_of(transition).name);
  keep(std::move(fault), std::move(finding));
}

void Findings::add_absences(const std::vector<Use>& uses, InUnreachableStates dead_rules) {
  const auto absent = [this](const Fault& fault) { keep(fault, describe(fault)); };
  const std::vector<bool> reached = reached_states(model_, uses);
  for (Id state = 0; state < model_.states.size(); ++state) {
    if (!reached[state]) absent({Kind::unreachable_state, state});
    if (!reached[state] && dead_rules == InUnreachableStates::skip) continue;
    const Ids& exits = model_.states[state].exits;
    const auto is_dead = [&](Id exit) { return !uses[exit].enabled; };
    for (const Id exit : exits) {
      if (is_dead(exit)) absent({Kind::dead_rule, state, {model_.transitions[exit].rule}});
    }
    if (!exits.empty() && std::ranges::all_of(exits, is_dead)) absent({Kind::dead_state, state});
  }
}

std::vector<Finding> Findings::sorted() && {
  std::ranges::sort(order_);
  std::vector<Finding> sorted;
  sorted.reserve(order_.size());
  for (const auto& [fault, index] : order_) sorted.push_back(std::move(findings_[index]));
  return sorted;
}

Finding Findings::describe(const Fault& fault, std::optional<Evidence> evidence) const {
  const State& state = model_.states[fault.state];
  Finding finding{.kind = fault.kind,
                  .state = state.name,
                  .rules = model_.rules.names(fault.rules),
                  .line = fault.rules.empty() ? state.line : model_.rules[fault.rules.front()].line};
  if (evidence) {
    finding.example = true_booleans(evidence->example);
    finding.count = std::move(evidence->count);
    finding.trace = std::move(evidence->trace);
  }
  return finding;
}

Hazard Findings::describe_hazard(Id sensor, const HazardEvidence& hazard) const {
  return {.sensor = model_.sensors[sensor].name,
          .awaits = model_.sensors.names(hazard.awaits),
          .delay = model_.longest_period(hazard.awaits),
          .early = true_booleans(hazard.early),
          .settled = true_booleans(hazard.settled)};
}

TrueVariables Findings::true_booleans(const Assignment& assignment) const {
  TrueVariables names;
  names.reserve(assignment.true_variables().size());
  for (const Id variable : assignment.true_variables()) {
    const Quantity& quantity = model_.quantities[model_.variables[variable].quantity];
    if (quantity.domain.is_boolean()) names.push_back(quantity.name);
  }
  return names;
}

void Findings::keep(Fault fault, Finding finding) {
  TimeBudget::check();
  if (ignores(fault.kind, fault.state, fault.rules)) return;
  size_.add(bytes_of(finding), "ignore the kinds of finding that abound");
  order_.emplace_back(std::move(fault), findings_.size());
  findings_.push_back(std::move(finding));
}

}  // namespace infuse::adapt
