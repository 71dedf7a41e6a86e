#include "rule_tests/judge.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include <infuse/why.hpp>

#include "rule_tests/run.hpp"
#include "syntax/text.hpp"

namespace infuse::rule_tests {
namespace {

using Kind = Expectation::Kind;

constexpr std::size_t shown_findings = 3;

std::string indented(std::string_view text) {
  std::string lines;
  std::istringstream in{std::string{text}};
  for (std::string line; std::getline(in, line);) lines += fmt::format("  {}\n", syntax::printable(line));
  return lines;
}

bool is_same_value(Value a, Value b) {
  const auto is_number = [](Value value) { return value.type() == Type::integer || value.type() == Type::real; };
  return a.type() != b.type() && is_number(a) && is_number(b) ? a.get<double>() == b.get<double>()
                                                              : to_string(a) == to_string(b);
}

/// Something that happened, of the kind that an expectation asks about.
struct Finding {
  std::optional<Time> time;
  std::string what;
  std::optional<Violation> violation;
};

/// Judges the expectations of one checkpoint.
class CheckpointJudge {
 public:
  CheckpointJudge(const Test& test, const Checkpoint& checkpoint, const Outcome& results,
                  std::vector<Alarm> open_alarms)
      : test_(test), checkpoint_(checkpoint), results_(results), open_alarms_(std::move(open_alarms)) {}

  [[nodiscard]] std::string failure() const {
    if (!results_.refusals.empty())
      return heading(results_.refusals.front().tag) +
             indented("This was refused: " + results_.refusals.front().message);
    for (const Expectation& expectation : checkpoint_.expectations) {
      const std::string instead = what_happened_instead(expectation);
      if (!instead.empty()) return heading(expectation.line) + indented(indented(expectation.text) + instead);
    }
    return "";
  }

 private:
  [[nodiscard]] std::string place(std::uint64_t line) const { return fmt::format("{}:{}", test_.file, line); }

  [[nodiscard]] std::string heading(std::uint64_t line) const {
    return syntax::printable(fmt::format("{}: failed: {}", place(line), test_.title)) + '\n';
  }

  /// A time soon after the start is shown as the test would write it.
  [[nodiscard]] std::string at(std::optional<Time> time) const {
    if (!time) return "";
    const bool is_near = *time >= test_.start && *time - test_.start < std::chrono::days{30};
    return " at " + (is_near ? to_string(*time - test_.start) : to_string(*time));
  }

  /// It is empty if the expectation is met.
  [[nodiscard]] std::string what_happened_instead(const Expectation& expected) const {
    std::vector<Finding> found = findings(expected);
    if (expected.kind == Kind::quiet || expected.kind == Kind::closed) return describe(found);
    if (expected.times.empty()) return found.empty() ? describe_absence(expected, std::nullopt) : "";

    // What is due after an instant, as with `now - r.at > 1min`, comes a microsecond later.
    const auto is_at = [](const Finding& finding, Time time) {
      return finding.time == time || finding.time == time + Duration{1};
    };
    const auto unmet = std::ranges::find_if(expected.times, [&](Time time) {
      return std::ranges::none_of(found, [&](const Finding& finding) { return is_at(finding, time); });
    });
    const std::string absence = unmet == expected.times.end() ? "" : describe_absence(expected, *unmet);
    std::erase_if(found, [&](const Finding& finding) {
      return std::ranges::any_of(expected.times, [&](Time time) { return is_at(finding, time); });
    });
    return absence + describe(found);
  }

  [[nodiscard]] std::vector<Finding> findings(const Expectation& expected) const {
    std::vector<Finding> found;
    const Kind kind = expected.kind;
    if (kind == Kind::open || kind == Kind::closed || kind == Kind::quiet) add_open_alarms(expected, found);
    if (kind == Kind::quiet) add_closed_alarms(expected, found);
    if (kind == Kind::fired || kind == Kind::quiet) add_violations(expected, found);
    if (kind == Kind::dropped || (kind == Kind::quiet && expected.subject.empty())) add_drops(expected, found);
    if (kind == Kind::flagged) add_flags(expected, found);
    return found;
  }

  static bool is_about(const Expectation& expected, const Alarm& alarm) {
    if (!expected.subject.empty() && expected.subject != alarm.info().name) return false;
    return expected.key.empty() || std::ranges::equal(expected.key, alarm.key(), is_same_value, &NamedValue::value);
  }

  void add_open_alarms(const Expectation& expected, std::vector<Finding>& found) const {
    for (const Alarm& alarm : open_alarms_) {
      if (is_about(expected, alarm))
        found.push_back(
            {alarm.since(), fmt::format("{} is open, and began to fail", alarm.name_with_key()), alarm.violation()});
    }
  }

  void add_closed_alarms(const Expectation& expected, std::vector<Finding>& found) const {
    for (const AlarmEvent& event : results_.alarms) {
      const auto is_same = [&event](const Alarm& alarm) {
        return alarm.name_with_key() == event.alarm.name_with_key();
      };
      if (event.opened() && is_about(expected, event.alarm) && std::ranges::none_of(open_alarms_, is_same))
        found.push_back({event.time, event.alarm.name_with_key() + " opened", event.alarm.violation()});
    }
  }

  void add_violations(const Expectation& expected, std::vector<Finding>& found) const {
    const Rules& rules = test_.rules;
    for (const Event& event : results_.events) {
      const Violation& violation = event.violation;
      const std::string& name = violation.constraint();

      // An alarm takes the place of its constraint's violations, but a check's still flag their values.
      const bool is_seen =
          rules.tested_record(name) != nullptr || std::ranges::count(rules.alarms(), name, &AlarmInfo::constraint) == 0;
      const bool is_found = std::ranges::count(found, violation, &Finding::violation) > 0;
      if (!event.raised() || (expected.subject.empty() ? !is_seen : expected.subject != name) || is_found) continue;

      // A record that looks ahead is judged later than its own time.
      const bool is_of_record = rules.is_momentary(name) && !violation.bindings().empty();
      const std::optional<Time> time = is_of_record ? time_of(violation.bindings().front().record) : event.time;
      found.push_back({time ? time : event.time, name + " fired", violation});
      if (expected.times.empty() && found.size() > shown_findings) return;
    }
  }

  void add_drops(const Expectation& expected, std::vector<Finding>& found) const {
    for (const Verdict& verdict : results_.verdicts) {
      const std::string& type = verdict.record.info().name;
      if (!verdict.passed() && (expected.subject.empty() || expected.subject == type))
        found.push_back(
            {time_of(verdict.record), fmt::format("{} was {}", type, name_of(verdict.kind)), verdict.cause});
    }
  }

  void add_flags(const Expectation& expected, std::vector<Finding>& found) const {
    for (const Verdict& verdict : results_.verdicts) {
      for (const FieldFlag& flag : verdict.flags()) {
        if (flag.field != expected.subject || flag.tests.empty() || verdict.kind == Verdict::Kind::withdrawn) continue;
        Finding& finding =
            found.emplace_back(Finding{time_of(verdict.record),
                                       fmt::format("{} was flagged by {}", flag.field, fmt::join(flag.tests, " and ")),
                                       {}});
        if (found.size() <= expected.times.size() + shown_findings)
          finding.violation = violation_of(fmt::format("{}_{}", flag.field, flag.tests.front()), verdict.record);
      }
    }
  }

  [[nodiscard]] std::optional<Violation> violation_of(const std::string& constraint, const Record& record) const {
    for (const Event& event : results_.events) {
      const Violation& violation = event.violation;
      if (event.raised() && violation.constraint() == constraint &&
          violation.bindings().front().record.id() == record.id())
        return violation;
    }
    return std::nullopt;
  }

  /// A record that has no time of its own has that of its line in the test.
  [[nodiscard]] std::optional<Time> time_of(const Record& record) const {
    if (record.time()) return record.time();
    const auto action = std::ranges::find(test_.actions, record.id(), &Action::id);
    return action == test_.actions.end() ? std::nullopt : std::optional{action->time};
  }

  [[nodiscard]] std::string describe(std::span<const Finding> found) const {
    std::ostringstream text;
    for (const auto& [time, what, violation] : found.first(std::min(found.size(), shown_findings))) {
      text << what << at(time) << '\n';
      if (!violation) continue;
      for (const Binding& binding : violation->bindings())
        text << "  " << place(binding.record.tag()) << ": " << binding << '\n';
      if (const std::string reason = violation->reason(); !reason.empty()) text << "  because " << reason << '\n';
    }
    if (found.size() > shown_findings) text << "There is more like this.\n";
    return std::move(text).str();
  }

  [[nodiscard]] std::string describe_absence(const Expectation& expected, std::optional<Time> time) const {
    std::string text;
    if (expected.kind == Kind::open) {
      std::vector<std::string> others(open_alarms_.size());
      std::ranges::transform(open_alarms_, others.begin(), &Alarm::name_with_key);
      others.resize(std::min(others.size(), shown_findings));
      text = others.empty() ? "No alarm is open.\n"
                            : fmt::format("That alarm is not open, unlike {}.\n", fmt::join(others, " and "));
      for (const AlarmEvent& event : results_.alarms) {
        if (!event.opened() && is_about(expected, event.alarm))
          return text + fmt::format("{} closed{}.\n", event.alarm.name_with_key(), at(event.time));
      }
    } else if (expected.kind == Kind::fired) {
      text = fmt::format("{} did not fire{}.\n", expected.subject, at(time));
    } else if (expected.kind == Kind::flagged) {
      text = fmt::format("{} was not flagged{}.\n", expected.subject, at(time));
    } else {
      text = fmt::format("No record was dropped{}.\n", at(time));
    }

    const Action* const record = likeliest_record(expected, time);
    for (const std::string& constraint : record == nullptr ? std::vector<std::string>{} : constraints_behind(expected))
      text += explanation(constraint, *record, expected.kind == Kind::open);
    return text;
  }

  /// It is the last one by that time, and has the first part of the alarm's key if any record does.
  [[nodiscard]] const Action* likeliest_record(const Expectation& expected, std::optional<Time> time) const {
    const Action* last = nullptr;
    const Action* last_with_key = nullptr;
    for (const Action& action : test_.actions) {
      if (action.time > time.value_or(checkpoint_.time.value_or(Time::max()))) break;
      if (action.kind == Action::Kind::remove || action.kind == Action::Kind::refuse) continue;
      last = &action;
      const auto is_key = [&](const NamedValue& field) {
        return is_same_value(field.value(), expected.key.front().value());
      };
      if (!expected.key.empty() && std::ranges::any_of(action.fields, is_key)) last_with_key = &action;
    }
    return last_with_key != nullptr ? last_with_key : last;
  }

  [[nodiscard]] std::vector<std::string> constraints_behind(const Expectation& expected) const {
    const Rules& rules = test_.rules;
    if (expected.kind == Kind::fired) return {expected.subject};
    if (expected.kind == Kind::open)
      return {std::ranges::find(rules.alarms(), expected.subject, &AlarmInfo::name)->constraint};
    std::vector<std::string> names;
    for (const ConstraintInfo& constraint : rules.constraints()) {
      const bool is_of_field =
          rules.tested_record(constraint.name) != nullptr && constraint.name.starts_with(expected.subject + "_");
      if (expected.kind == Kind::flagged ? is_of_field : rules.drops_records(constraint.name))
        names.push_back(constraint.name);
    }
    return names;
  }

  /// It runs the test again, to hear what `infuse why` would say of the record.
  [[nodiscard]] std::string explanation(const std::string& constraint, const Action& record, bool awaits_alarm) const {
    RecordExplainer explainer{test_.rules, constraint, record.id, [this](RecordView own) { return place(own.tag()); }};
    Checker checker = explainer.checker(test_options());
    run_test(test_, checker, [&](const Checkpoint& checkpoint, const Outcome& results) {
      explainer.note(results);
      return &checkpoint != &checkpoint_;
    });
    if (!explainer.found()) return "";
    const bool waits = awaits_alarm && explainer.blamed();
    return explainer.answer() +
           (waits ? "So either its key is another, or it has not been failing for long enough.\n" : "");
  }

  const Test& test_;
  const Checkpoint& checkpoint_;
  const Outcome& results_;
  std::vector<Alarm> open_alarms_;
};

}  // namespace

Judgement judge(const Test& test) {
  Judgement judgement;
  Checker checker{test.rules, test_options()};
  run_test(test, checker, [&](const Checkpoint& checkpoint, const Outcome& results) {
    if (judgement.failure.empty())
      judgement.failure = CheckpointJudge{test, checkpoint, results, checker.alarms()}.failure();
    return true;
  });
  for (const ConstraintStats& constraint : checker.stats().constraints) {
    if (constraint.raised > 0) judgement.fired.insert(constraint.name);
  }
  return judgement;
}

}  // namespace infuse::rule_tests
