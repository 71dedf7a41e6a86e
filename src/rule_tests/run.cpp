#include "rule_tests/run.hpp"

#include <utility>

namespace infuse::rule_tests {
namespace {

void perform(const Action& action, Checker& checker) {
  const Label label{action.id, action.line};
  if (action.kind == Action::Kind::refuse) {
    checker.apply(Batch{checker.rules()}.refuse_change(label, action.target));
    return;
  }
  if (action.kind == Action::Kind::push) {
    checker.push(action.target, action.fields, label);
    return;
  }
  checker.advance(action.time);
  if (action.kind == Action::Kind::add) {
    checker.add(action.target, label, action.fields);
  } else {
    checker.remove(action.target, label);
  }
}

}  // namespace

Options test_options() {
  return {.threads = 1, .max_jump = std::nullopt, .all_violations = true, .all_verdicts = true};
}

void run_test(const Test& test, Checker& checker,
              const std::function<bool(const Checkpoint&, const Outcome&)>& at_checkpoint) {
  Outcome results;
  checker.deliver_to({.on_event = [&results](const Event& event) { results.events.push_back(event); },
                      .on_refusal = [&results](const Refusal& refusal) { results.refusals.push_back(refusal); },
                      .on_alarm = [&results](const AlarmEvent& event) { results.alarms.push_back(event); },
                      .on_verdict = [&results](const Verdict& verdict) { results.verdicts.push_back(verdict); }});

  auto next = test.actions.begin();
  for (const Checkpoint& checkpoint : test.checkpoints) {
    for (; next != test.actions.end() && next->time <= checkpoint.time.value_or(Time::max()); ++next)
      perform(*next, checker);
    if (checkpoint.time) {
      // A wait is judged at the end of its last instant, which is when the clock moves past that.
      checker.advance(*checkpoint.time + Duration{1});
    } else {
      checker.settle();
    }
    if (!at_checkpoint(checkpoint, std::exchange(results, {}))) break;
  }
  checker.deliver_to({});
}

}  // namespace infuse::rule_tests
