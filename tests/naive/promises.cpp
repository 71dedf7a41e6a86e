#include "naive/promises.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/access.hpp"

namespace naive {
namespace {

using infuse::Batch;
using infuse::Time;

struct Event {
  std::uint64_t step;
  std::size_t constraint;
  bool raised;
  Violation violation;

  auto operator<=>(const Event&) const = default;
};

void append(const Action& action, const Scenario& scenario, const infuse::Rules& rules, Batch& batch) {
  if (action.kind == Action::Kind::group) {
    Batch group{rules};
    for (const Action& change : action.group) append(change, scenario, rules, group);
    batch.group(group);
    return;
  }
  const Row& row = action.row;
  const Time time{infuse::Duration{row.time()}};
  infuse::Fields fields{{"at", time}};
  for (std::size_t i = key; i < given_fields; ++i) {
    if (const auto* whole = std::get_if<std::int64_t>(&row.cells[i])) {
      fields.emplace_back(field_names[i], i == flag ? infuse::Value{*whole != 0} : infuse::Value{*whole});
    }
    if (const auto* real = std::get_if<double>(&row.cells[i])) fields.emplace_back(field_names[i], *real);
    if (const auto* text = std::get_if<std::string>(&row.cells[i])) fields.emplace_back(field_names[i], *text);
  }
  const std::string& context = scenario.contexts[action.context].name;
  if (action.kind == Action::Kind::push) batch.push("R", fields, {std::nullopt, row.serial});
  if (action.kind == Action::Kind::add) batch.add(context, {row.id, row.serial}, fields);
  if (action.kind == Action::Kind::remove) batch.remove(context, row.id);
  if (action.kind == Action::Kind::advance) batch.advance(time);
}

/// The number at the end of a name such as `c3` or `x_c3`. The variable of a test is `r`, and has the number 0.
std::size_t number_in(std::string_view name) {
  return name == "r" ? 0 : std::stoul(std::string{name.substr(name.find_first_of("0123456789"))});
}

Violation in_model_terms(const infuse::Violation& violation, const Run& run) {
  Violation converted{number_in(violation.constraint())};
  for (const infuse::Binding& binding : violation.bindings()) {
    converted.arrivals.push_back(run.arrivals.at(binding.record.tag()));
    converted.variables.push_back(number_in(binding.variable));
  }
  return converted;
}

std::optional<std::int64_t> in_model_terms(std::optional<Time> time) {
  return time ? std::optional{time->time_since_epoch().count()} : std::nullopt;
}

std::vector<Event> exact_events(const Run& run) {
  std::vector<Event> events;
  std::set<Violation> before;
  for (std::uint64_t step = 1; step <= run.steps.size(); ++step) {
    const std::set<Violation>& now = run.steps[step - 1].violations;
    for (const Violation& old : before) {
      if (!now.contains(old)) events.push_back({step, old.constraint, false, old});
    }
    for (const Violation& fresh : now) {
      if (!before.contains(fresh)) events.push_back({step, fresh.constraint, true, fresh});
    }
    before = now;
  }
  std::ranges::sort(events);
  return events;
}

std::set<Violation> ever_raised(const std::vector<Event>& events) {
  std::set<Violation> raised;
  for (const Event& event : events) raised.insert(event.violation);
  return raised;
}

/// Follows one checker's calls.
class Audit {
 public:
  Audit(const Scenario& scenario, const Run& expected) : scenario_(scenario), expected_(expected) {}

  std::string fault;
  std::vector<Event> events;
  std::vector<Verdict> verdicts;

  void after_call(const infuse::Outcome& outcome, const infuse::Checker& checker) {
    const auto [steps, refused] = expected_.calls.at(calls_++);
    const infuse::Stats stats = checker.stats();
    if (!require(stats.steps == steps && stats.refused == refused, "the steps or refusals differ")) return;
    for (const infuse::Event& event : outcome.events) follow(event);
    for (const auto& [kind, step, time, record, cause, followers] : outcome.verdicts) {
      verdicts.push_back({std::string{infuse::name_of(kind)}, static_cast<std::size_t>(step), in_model_terms(time),
                          expected_.arrivals.at(record.tag()),
                          cause ? std::optional{in_model_terms(*cause, expected_)} : std::nullopt});
    }
    for (const infuse::Verdict& verdict : outcome.verdicts) compare_flags(verdict);

    const std::set<Violation> now = steps == 0 ? std::set<Violation>{} : expected_.steps[steps - 1].violations;
    require(standing_ == now, "promise 2: the events do not add up to the current violations");
    const auto converted = [this](const infuse::Violation& violation) { return in_model_terms(violation, expected_); };
    require(std::ranges::equal(checker.violations(), now, {}, converted), "promise 2: violations() is wrong");
    require(checker.holds(scenario_.name_of_constraint(0)) == (now.empty() || now.begin()->constraint != 0),
            "promise 2: holds() is wrong");
  }

  bool require(bool holds, const char* what) {
    if (!holds && fault.empty()) fault = fmt::format("{} (by call {})", what, calls_);
    return holds;
  }

 private:
  void compare_flags(const infuse::Verdict& verdict) {
    const Row& row = *expected_.rows[expected_.arrivals.at(verdict.record.tag())];
    for (const infuse::FieldFlag& own : verdict.flags()) {
      const Field field = own.field == "x" ? x : count;
      require(static_cast<int>(own.flag) == flag_of(row, field, scenario_, expected_.outcomes), "a flag is wrong");

      std::vector<std::size_t> failed;
      for (const auto& [judged, outcome] : expected_.outcomes) {
        if (judged.first == row.arrival && outcome == false &&
            scenario_.constraints[judged.second].check->field == field)
          failed.push_back(judged.second);
      }
      require(std::ranges::equal(own.tests, failed, {}, number_in), "a flag names the wrong tests");
    }
  }

  void follow(const infuse::Event& given) {
    const Violation violation = in_model_terms(given.violation, expected_);
    const Event event{given.step, violation.constraint, given.raised(), violation};
    const Step& step = expected_.steps.at(event.step - 1);
    require(events.empty() || events.back() < event, "promise 3: events are out of order");
    require(step.instant == in_model_terms(given.time), "promise 3: an event has the wrong instant");
    require(step.violations.contains(violation) == event.raised, "an event is untrue at its step");
    require(event.raised ? standing_.insert(violation).second : standing_.erase(violation) == 1,
            "an event is repeated");
    events.push_back(event);
  }

  const Scenario& scenario_;
  const Run& expected_;
  std::set<Violation> standing_;
  std::size_t calls_ = 0;
};

}  // namespace

void play(const Scenario& scenario, const infuse::Rules& rules, Setup setup, const AfterCall& after_call) {
  infuse::Options& options = setup.options;
  options.steps = scenario.step_per_change ? infuse::Steps::change : infuse::Steps::record;
  options.reorder = infuse::Duration{scenario.reorder};
  if (scenario.max_jump) options.max_jump = infuse::Duration{*scenario.max_jump};
  options.max_elements = scenario.max_elements;
  options.all_verdicts = scenario.has_verdicts;
  options.all_violations = true;
  options.predicates.define(
      "odd", [count = rules.field<std::optional<std::int64_t>>("R", "count")](
                 infuse::RecordView a, infuse::RecordView b) { return odd(a.get(count), b.get(count)); });
  auto checker = infuse::detail::Access::make<infuse::Checker>(rules, options, setup.tuning);
  Batch batch{rules};
  for (const Action& action : scenario.history) {
    append(action, scenario, checker.rules(), batch);
    if (!action.ends_call) continue;
    after_call(checker.apply(batch), checker);
    batch = Batch{checker.rules()};
  }
  if (scenario.drains || scenario.settles) after_call(scenario.drains ? checker.drain() : checker.settle(), checker);
}

std::string broken_promise(const Scenario& scenario, const Run& expected, const infuse::Rules& rules,
                           const Setup& setup) {
  Audit audit{scenario, expected};
  try {
    play(scenario, rules, setup,
         [&](const infuse::Outcome& outcome, const infuse::Checker& checker) { audit.after_call(outcome, checker); });
  } catch (const std::exception& error) {
    audit.require(false, error.what());
  }
  const std::vector<Event> events = exact_events(expected);
  const bool exact = setup.options.schedule == infuse::Schedule::immediate;
  audit.require(ever_raised(audit.events) == ever_raised(events), "promise 1: the violations ever raised differ");
  audit.require(!exact || audit.events == events, "the events are not exact");
  audit.require(!scenario.has_verdicts || audit.verdicts == expected.verdicts, "the verdicts differ");
  return audit.fault;
}

std::vector<infuse::Event> events_of(const Scenario& scenario, const infuse::Rules& rules, const Setup& setup) {
  std::vector<infuse::Event> events;
  play(scenario, rules, setup, [&](const infuse::Outcome& outcome, const infuse::Checker&) {
    events.insert(events.end(), outcome.events.begin(), outcome.events.end());
  });
  return events;
}

std::vector<Reaction> reactions_of(const Scenario& scenario, const infuse::Rules& rules, const Setup& setup) {
  std::vector<Reaction> all;
  play(scenario, rules, setup, [&](const infuse::Outcome& outcome, const infuse::Checker&) {
    for (const infuse::AlarmEvent& event : outcome.alarms) {
      const infuse::Value key = event.alarm.key().empty() ? infuse::Value{} : event.alarm.key().front();
      const std::string& alarm = event.alarm.info().name;
      all.push_back({in_model_terms(event.time), number_in(alarm) + (alarm.starts_with('a') ? 0 : first_usual_alarm),
                     event.opened(),
                     key.missing()                         ? Cell{}
                     : key.type() == infuse::Type::text    ? Cell{key.get<std::string>()}
                     : key.type() == infuse::Type::boolean ? Cell{std::int64_t{key.get<bool>()}}
                                                           : Cell{key.get<std::int64_t>()}});
    }
  });
  return all;
}

}  // namespace naive
