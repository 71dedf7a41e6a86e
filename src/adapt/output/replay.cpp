#include "adapt/output/replay.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "adapt/configuration.hpp"
#include "adapt/output/spelling.hpp"

namespace infuse::adapt {
namespace {

std::string take_report(const Model& model, const Step& report, Configuration& at) {
  std::vector<VariableValue> changed;
  for (const VariableValue& given : report.values) {
    const Id quantity = quantity_for(model, given);
    if (at.value(quantity) != given.value) changed.push_back(given);
    at.set(quantity, given.value);
  }
  return fmt::format("{} reports {}", report.name, spelt(changed.empty() ? report.values : changed, "==", " and "));
}

Configuration example_of(const Model& model, const Finding& finding) {
  Configuration at{model};
  at.state = id_of(model.states, finding.state);
  for (Id id = 0; id < model.quantities.size(); ++id) {
    if (model.quantities[id].domain.is_boolean()) at.set(id, false);
  }
  for (const std::string& name : finding.example.value_or(TrueVariables{}))
    at.set(quantity_for(model, {name, true}), true);
  for (const VariableValue& given : finding.values) at.set(quantity_for(model, given), given.value);
  return at;
}

Configuration settled(Configuration at) {
  Ids enabled;
  for (std::size_t firings = 0; firings < most_firings; ++firings) {
    at.find_enabled(enabled);
    if (enabled.empty()) break;
    at.fire(enabled.front());
  }
  return at;
}

/// A state, with the settings that are otherwise in `other`.
std::string ending(const Model& model, const Configuration& at, const Configuration& other) {
  std::vector<VariableValue> settings;
  for (Id id = 0; id < model.quantities.size(); ++id) {
    if (!model.quantities[id].sensor && at.value(id) != other.value(id)) settings.push_back(at.named(id));
  }
  return model.states[at.state].name + (settings.empty() ? "" : " with " + spelt(settings, "==", " and "));
}

}  // namespace

void refuse_finding() { throw std::invalid_argument("the finding is not one of this machine"); }

Id quantity_for(const Model& model, const VariableValue& given) {
  const Id id = id_of(model.quantities, given.name);
  if (given.value.index() != model.quantities[id].initial.index()) refuse_finding();
  return id;
}

std::string told(const Model& model, const std::vector<Step>& trace) {
  std::optional<Configuration> at;
  if (std::ranges::count(trace, Step::Verb::report, &Step::verb) != 0) at.emplace(model);
  std::string text;
  for (const Step& step : trace) {
    if (!text.empty()) text += ", ";
    const bool is_report = step.verb == Step::Verb::report;
    text += is_report ? take_report(model, step, *at) : fmt::format("{} {}", name_of(step.verb), step.name);
    if (!at || step.verb != Step::Verb::fire) continue;
    for (const Write& write : model.rules[id_of(model.rules, step.name)].writes) at->set(write.quantity, write.value);
  }
  return text.empty() ? "none; this is the start" : text;
}

ToldOrders::ToldOrders(const Model& model, const Finding& finding) {
  if (!finding.hazard || finding.hazard->reports.size() != 2) refuse_finding();
  const std::vector<Step>& reports = finding.hazard->reports;
  Configuration together = example_of(model, finding);
  first = take_report(model, reports[0], together);
  Configuration apart = settled(together);
  second = take_report(model, reports[1], together);
  take_report(model, reports[1], apart);
  apart = settled(apart);
  together = settled(together);
  ends = fmt::format("in {}; with both at once, in {}", ending(model, apart, together), ending(model, together, apart));
}

}  // namespace infuse::adapt
