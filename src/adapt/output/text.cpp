// Findings for people. The first line has the form that editors jump to; labelled lines follow.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "adapt/output/reasons.hpp"
#include "adapt/output/replay.hpp"
#include "adapt/output/spelling.hpp"

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

/// `A, B and C`
std::string listed(const std::vector<std::string>& names, std::string_view word = "and") {
  if (names.size() < 2) return names.empty() ? "" : names.front();
  return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), word, names.back());
}

class Writer {
 public:
  Writer(const Model& model, const Finding& finding)
      : model_(model),
        finding_(finding),
        state_(id_of(model.states, finding.state)),
        example_(example()),
        reasons_(model, state_, example_) {}

  std::string text() && {
    const auto [sentence, remedy] = explain();
    std::string text =
        fmt::format("{}:{}: {}: {}\n", syntax::printable(model_.file), finding_.line, name_of(finding_.kind), sentence);
    const auto line = [&](std::string_view label, const std::string& value) {
      text += fmt::format("  {:<8}{}\n", label, value);
    };
    if (finding_.states.size() > 1 && finding_.example) line("state:", finding_.state);
    const bool rests_on_all = finding_.kind == Kind::unrecoverable || finding_.kind == Kind::hazard;
    if (finding_.example && !rests_on_all) line("when:", values(example_, reasons_.variables()));
    if (finding_.kind == Kind::hazard) {
      const ToldOrders orders{model_, finding_};
      line("first:", orders.first);
      line("then:", orders.second);
      line("ends:", orders.ends);
    } else if (const auto& hazard = finding_.hazard) {
      line("first:", changes(example_, assignment(hazard->early)));
      line("then:", changes(assignment(hazard->early), assignment(hazard->settled)));
    }
    if (!finding_.loop.empty()) line("loop:", fmt::format("{}", fmt::join(finding_.loop, ", ")));
    if (finding_.trace) line("trace:", told(model_, *finding_.trace));
    line("remedy:", remedy);
    return text;
  }

 private:
  struct Explanation {
    std::string sentence;
    std::string remedy;
  };

  Explanation explain() {
    const std::string state = states();
    switch (finding_.kind) {
      case Kind::nondeterminism:
        reasons_.decide(rule(0));
        reasons_.decide(rule(1));
        return {fmt::format("in {}, {} and {} are enabled together", state, rule(0).name, rule(1).name),
                "give them different priorities, or make their conditions exclude each other"};
      case Kind::dead_rule:
        if (finding_.cause) return explain_death();
        return {fmt::format("in {}, {} is never enabled", state, rule(0).name),
                "check that its condition can hold there, and that other rules do not always come first"};
      case Kind::dead_state:
        return {fmt::format("{} has rules, but none is ever enabled, so it is never left", state),
                "repair one of its rules, or remove them all if the state is meant to be final"};
      case Kind::unreachable_state:
        return {fmt::format("{} is never entered", state), "add or repair a rule that leads to it, or remove it"};
      case Kind::race:
        reasons_.fire(rule_id(0));
        reasons_.decide(rule(1));
        return {fmt::format("in {}, {} fires and at once enables {}", state, rule(0).name, rule(1).name),
                "add a rule that goes straight to the last state, or make the conditions exclude each other"};
      case Kind::cycle:
        for (const std::string& name : finding_.loop) reasons_.fire(id_of(model_.rules, name));
        reasons_.close_loop();
        return {finding_.states.empty()
                    ? fmt::format("in {}, {} starts a loop that can fire for ever", state, rule(0).name)
                    : fmt::format("in {}, {} can fire for ever", state, listed(finding_.rules)),
                "make the conditions of two rules on the loop exclude each other"};
      case Kind::assumption_violation:
        return explain_broken_assumption();
      case Kind::invariant_violation:
        if (!model_.states[state_].invariant) refuse_finding();
        reasons_.decide(*model_.states[state_].invariant);
        reasons_.decide_stable();
        return {fmt::format("the machine rests in {} while its invariant is false", state),
                "correct the actions of the rules that enter the state, or add a rule that leaves it"};
      case Kind::always_violation:
      case Kind::unrecoverable:
        return explain_property();
      case Kind::hazard:
        return explain_order();
      default:
        return explain_hazard();
    }
  }

  [[nodiscard]] Explanation explain_death() const {
    const std::string& name = rule(0).name;
    if (finding_.cause == Finding::Cause::impossible) {
      return {fmt::format("{} is never enabled, since its condition cannot hold", name),
              "correct its condition, or the assumptions that rule it out"};
    }
    if (finding_.cause == Finding::Cause::outranked) {
      return {fmt::format("{} is never enabled, since it is always outranked by {}", name,
                          listed(finding_.outranked_by, "or")),
              "give it a lower priority number, narrow the other conditions, or remove it"};
    }
    return {fmt::format("{} is never enabled, since the machine is never in {} with its condition true", name,
                        states("or")),
            "check the rules that lead there and the values that they leave, or remove it"};
  }

  Explanation explain_property() {
    const auto property = std::ranges::find(model_.properties, finding_.property, &Property::text);
    if (property == model_.properties.end()) refuse_finding();
    if (const Id* home = std::get_if<Id>(&property->claim)) {
      return {fmt::format("in {}, the machine can lose every way to {}", states(), model_.states[*home].name),
              "add or repair a rule that leads out of there"};
    }
    reasons_.decide(std::get<Formula>(property->claim).in(state_));
    reasons_.decide_stable();
    return {fmt::format("the machine rests in {} while '{}' is false", states(), syntax::printable(property->text)),
            "add a rule that leaves those states in time, or correct the actions on the way"};
  }

  [[nodiscard]] Explanation explain_order() const {
    if (!finding_.hazard) refuse_finding();
    return {fmt::format(
                "in {}, {} fires on a report from {}, and the machine ends otherwise than if {} had reported with it",
                states(), rule(0).name, finding_.hazard->sensor, listed(finding_.hazard->awaits, "or")),
            advice_to_hold()};
  }

  Explanation explain_broken_assumption() {
    const Assumption* broken = reasons_.fire(rule_id(0));
    if (broken == nullptr) refuse_finding();
    return {fmt::format("in {}, the action of {} breaks the assumption on line {}", finding_.state, rule(0).name,
                        broken->line),
            "have the action set the assumption's other variables too, or narrow the condition"};
  }

  Explanation explain_hazard() {
    if (!finding_.hazard) refuse_finding();
    const Hazard& hazard = *finding_.hazard;
    reasons_.decide_stable();
    reasons_.sense(assignment(hazard.early));
    reasons_.decide(rule(0));
    reasons_.sense(assignment(hazard.settled));
    std::string due = "no rule is due";
    if (finding_.kind == Kind::hold_hazard) {
      reasons_.decide_stable();
    } else {
      reasons_.decide(rule(0));
      reasons_.decide(rule(1));
      due = rule(1).name + (finding_.kind == Kind::activation_hazard ? " is due instead" : " outranks it");
    }
    return {fmt::format("in {}, {} fires on a report from {}, but {} once {}", finding_.state, rule(0).name,
                        hazard.sensor, due, awaited()),
            advice_to_hold()};
  }

  [[nodiscard]] std::string awaited() const {
    const std::vector<std::string>& awaits = finding_.hazard->awaits;
    return fmt::format("{} {}", fmt::join(awaits, " and "), awaits.size() == 1 ? "has reported" : "have reported");
  }

  [[nodiscard]] std::string advice_to_hold() const {
    const Hazard& hazard = *finding_.hazard;
    return hazard.delay
               ? fmt::format("hold {} back for {} after {} reports", rule(0).name, spelt(*hazard.delay), hazard.sensor)
               : fmt::format("hold {} back until {}; declare periods with 'every' to learn how long", rule(0).name,
                             awaited());
  }

  [[nodiscard]] std::string states(std::string_view word = "and") const {
    return finding_.states.empty() ? finding_.state : listed(finding_.states, word);
  }

  [[nodiscard]] Id rule_id(std::size_t index) const {
    if (index >= finding_.rules.size()) refuse_finding();
    return id_of(model_.rules, finding_.rules[index]);
  }
  [[nodiscard]] const Rule& rule(std::size_t index) const { return model_.rules[rule_id(index)]; }

  [[nodiscard]] Assignment assignment(const TrueVariables& names) const {
    Assignment assignment;
    for (const std::string& name : names) assignment.set(id_of(model_.variables, name), true);
    return assignment;
  }

  [[nodiscard]] Assignment example() const {
    Assignment example = assignment(finding_.example.value_or(TrueVariables{}));
    for (const VariableValue& given : finding_.values) {
      const Quantity& quantity = model_.quantities[quantity_for(model_, given)];
      example.apply(quantity.literals_for(quantity.domain.cell_of(given.value)));
    }
    return example;
  }

  /// A number or a choice is named by its first variable, and has the example's value.
  [[nodiscard]] std::string values(const Assignment& assignment, const Ids& variables) const {
    std::vector<VariableValue> values;
    for (const Id variable : variables) {
      const Quantity& quantity = model_.quantities[model_.variables[variable].quantity];
      if (variable != quantity.first) continue;
      const auto given = std::ranges::find(finding_.values, quantity.name, &VariableValue::name);
      values.push_back(given != finding_.values.end() ? *given : quantity.with(assignment[variable]));
    }
    return values.empty() ? "always" : spelt(values, "==", " and ");
  }

  [[nodiscard]] std::string changes(const Assignment& before, const Assignment& after) const {
    Ids changed;
    std::ranges::set_symmetric_difference(before.true_variables(), after.true_variables(), std::back_inserter(changed));
    return values(after, changed);
  }

  const Model& model_;
  const Finding& finding_;
  Id state_;
  Assignment example_;
  Reasons reasons_;
};

}  // namespace

std::string to_text(const Machine& machine, const Finding& finding) {
  return Writer{model_of(machine), finding}.text();
}

}  // namespace infuse::adapt
