// A phone that lets its owner write rules, and tries each one before it keeps it.
#include <chrono>
#include <iostream>

#include <infuse/adapt.hpp>

namespace adapt = infuse::adapt;
using namespace std::chrono_literals;

/// Adds the rule to `rules` unless it is malformed or brings a fault.
void offer(adapt::MachineBuilder& rules, const adapt::MachineBuilder::Rule& rule) {
  // A state that nothing leads to yet is no reason to refuse a rule, and neither is a chain of adaptations that ends.
  const adapt::Options options{.ignore = {{adapt::Kind::unreachable_state}, {adapt::Kind::race}}};
  try {
    adapt::MachineBuilder candidate = rules;
    const adapt::Machine machine = candidate.rule(rule).build();
    const adapt::Verdict verdict = verify(machine, options);
    std::cout << rule.name << (verdict.findings.empty() ? ": accepted\n" : ": refused\n");
    for (const adapt::Finding& finding : verdict.findings) std::cout << to_text(machine, finding);
    if (verdict.findings.empty()) rules = candidate;
  } catch (const infuse::LoadError& error) {
    std::cout << rule.name << ": refused\n" << error.what() << '\n';
  }
}

int main() {
  adapt::MachineBuilder rules{"Ringer"};
  rules.sensor("Calendar", {"in_meeting"}, 1s)
      .sensor("GPS", {"at_home"}, 10s)
      .state({.name = "Loud", .initial = true})
      .state({.name = "Silent"});

  offer(rules, {.name = "Mute", .from = {"Loud"}, .to = "Silent", .when = "in_meeting"});
  offer(rules, {.name = "Unmute", .from = {"Silent"}, .to = "Loud", .when = "at_home"});  // a meeting at home loops
  offer(rules, {.name = "Wake", .from = {"Silent"}, .to = "Loud", .when = "not in_meting"});
  offer(rules, {.name = "Ring", .from = {"Silent"}, .to = "Loud", .when = "not in_meeting"});
}
