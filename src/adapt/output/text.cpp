// Findings for people. The first line has the form that editors jump to; labelled lines follow.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include <infuse/detail/text.hpp>

#include "adapt/output/duration.hpp"
#include "adapt/output/reasons.hpp"
#include "adapt/output/verb.hpp"

namespace infuse::adapt {
namespace {

[[noreturn]] void refuse_finding() { throw std::invalid_argument("the finding is not one of this machine"); }

template <typename Item>
Id id_of(const Declared<Item>& declared, const std::string& name) {
  const std::optional<Id> id = declared.find(name);
  if (!id) refuse_finding();
  return *id;
}

class Writer {
 public:
  Writer(const Model& model, const Finding& finding)
      : model_(model),
        finding_(finding),
        state_(id_of(model.states, finding.state)),
        example_(assignment(finding.example.value_or(TrueVariables{}))),
        reasons_(model, state_, example_) {}

  std::string text() && {
    const auto [sentence, remedy] = explain();
    std::string text =
        fmt::format("{}:{}: {}: {}\n", detail::printable(model_.file), finding_.line, name_of(finding_.kind), sentence);
    const auto line = [&](std::string_view label, const std::string& value) {
      text += fmt::format("  {:<8}{}\n", label, value);
    };
    if (finding_.example) line("when:", values(example_, reasons_.variables()));
    if (const auto& hazard = finding_.hazard) {
      line("first:", changes(example_, assignment(hazard->early)));
      line("then:", changes(assignment(hazard->early), assignment(hazard->settled)));
    }
    if (!finding_.loop.empty()) line("loop:", fmt::format("{}", fmt::join(finding_.loop, ", ")));
    if (finding_.trace) line("trace:", steps(*finding_.trace));
    line("remedy:", remedy);
    return text;
  }

 private:
  struct Explanation {
    std::string sentence;
    std::string remedy;
  };

  Explanation explain() {
    const std::string& state = finding_.state;
    switch (finding_.kind) {
      case Kind::nondeterminism:
        reasons_.decide(rule(0));
        reasons_.decide(rule(1));
        return {fmt::format("in {}, {} and {} are enabled together", state, rule(0).name, rule(1).name),
                "give them different priorities, or make their conditions exclude each other"};
      case Kind::dead_rule:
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
        return {fmt::format("in {}, {} starts a loop that can fire for ever", state, rule(0).name),
                "make the conditions of two rules on the loop exclude each other"};
      case Kind::assumption_violation:
        return explain_broken_assumption();
      case Kind::invariant_violation:
        if (!model_.states[state_].invariant) refuse_finding();
        reasons_.decide(*model_.states[state_].invariant);
        reasons_.decide_stable();
        return {fmt::format("the machine rests in {} while its invariant is false", state),
                "correct the actions of the rules that enter the state, or add a rule that leaves it"};
      default:
        return explain_hazard();
    }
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
    const std::string awaited = fmt::format("{} {}", fmt::join(hazard.awaits, " and "),
                                            hazard.awaits.size() == 1 ? "has reported" : "have reported");
    return {fmt::format("in {}, {} fires on a report from {}, but {} once {}", finding_.state, rule(0).name,
                        hazard.sensor, due, awaited),
            hazard.delay
                ? fmt::format("hold {} back for {} after {} reports", rule(0).name, spelt(*hazard.delay), hazard.sensor)
                : fmt::format("hold {} back until {}; declare periods with 'every' to learn how long", rule(0).name,
                              awaited)};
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

  [[nodiscard]] std::string values(const Assignment& assignment, const Ids& variables) const {
    std::vector<std::string> literals;
    for (const auto [variable, value] : assignment.values_of(variables)) {
      literals.push_back(fmt::format("{}{}", value ? "" : "not ", model_.variables[variable].name));
    }
    return literals.empty() ? "always" : fmt::format("{}", fmt::join(literals, " and "));
  }

  [[nodiscard]] std::string changes(const Assignment& before, const Assignment& after) const {
    Ids changed;
    std::ranges::set_symmetric_difference(before.true_variables(), after.true_variables(), std::back_inserter(changed));
    return values(after, changed);
  }

  static std::string steps(const std::vector<Step>& trace) {
    std::string text;
    for (const Step& step : trace)
      text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(step.verb), step.name);
    return text.empty() ? "none; this is the start" : text;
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
