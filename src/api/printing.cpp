// Everything is formatted here and written as text, so the stream's locale changes nothing.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include <infuse/outcome.hpp>

#include "base/element.hpp"
#include "base/values.hpp"
#include "language/program.hpp"

#include "api/wording.hpp"
#include "syntax/text.hpp"

namespace infuse {

using syntax::printable;

namespace {

void print_message_and_bindings(const std::string& message, const Violation& violation, std::ostream& out) {
  if (!message.empty()) out << ": " << printable(message);
  for (const Binding& binding : violation.bindings()) out << "\n  " << binding;
}

void print_violation(const Violation& violation, std::ostream& out) {
  print_message_and_bindings(violation.message(), violation, out << printable(violation.constraint()));
}

void print_reason(const Violation& violation, std::ostream& out) {
  if (const std::string reason = violation.reason(); !reason.empty()) out << "\n  because " << printable(reason);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const RecordView& record) {
  const RecordInfo& info = record.info();
  out << printable(info.name) << ' ' << printable(record.id()) << " {";
  for (std::size_t i = 0; i < language::first_hidden(info); ++i) {
    out << (i == 0 ? "" : ", ") << printable(language::field_at(info, i).name) << ": "
        << detail::Access::element(record).values()[i];
  }
  return out << '}';
}

std::ostream& operator<<(std::ostream& out, const Binding& binding) {
  return out << printable(binding.variable) << " = " << binding.record;
}

std::ostream& operator<<(std::ostream& out, const Violation& violation) {
  print_violation(violation, out);
  print_reason(violation, out);
  return out;
}

std::ostream& operator<<(std::ostream& out, const Event& event) {
  if (event.time) out << Value{*event.time} << ' ';
  if (event.raised()) return out << "raised " << event.violation;
  print_violation(event.violation, out << "cleared ");
  return out;
}

std::ostream& operator<<(std::ostream& out, const Alarm& alarm) {
  out << printable(fmt::format("{} ({})", alarm.name_with_key(), alarm.info().severity));
  print_message_and_bindings(alarm.message(), alarm.violation(), out);
  print_reason(alarm.violation(), out);
  return out;
}

std::ostream& operator<<(std::ostream& out, const AlarmEvent& event) {
  if (event.time) out << Value{*event.time} << ' ';
  if (event.opened()) return out << "opened " << event.alarm;
  const std::uint64_t count = event.alarm.violations();
  return out << printable(fmt::format("closed {} after {} violation{}{}", event.alarm.name_with_key(), count,
                                      count == 1 ? "" : "s", api::unusual_cause(event)));
}

std::ostream& operator<<(std::ostream& out, const Verdict& verdict) {
  if (verdict.time) out << Value{*verdict.time} << ' ';
  out << name_of(verdict.kind);
  if (verdict.cause) out << " by " << printable(verdict.cause->constraint());
  return out << ": " << verdict.record;
}

std::string Alarm::name_with_key() const {
  std::vector<std::string> parts(key().size());
  std::ranges::transform(key(), parts.begin(), [](Value part) { return to_string(part); });
  return parts.empty() ? info().name : fmt::format("{} [{}]", info().name, fmt::join(parts, ", "));
}

std::ostream& operator<<(std::ostream& out, const Refusal& refusal) {
  return out << printable(fmt::format("refused{}{}: {}", refusal.id.empty() ? "" : " ", refusal.id, refusal.message));
}

std::ostream& operator<<(std::ostream& out, const PredicateError& error) {
  const std::string_view place = error.constraint.empty() ? "a where" : std::string_view{error.constraint};
  out << printable(fmt::format("{} threw in {}: {}", error.predicate, place, error.message));
  for (const Record& record : error.records) out << "\n  " << record;
  return out;
}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  auto alarm = outcome.alarms.begin();
  auto verdict = outcome.verdicts.begin();
  const auto print_before = [&](std::uint64_t step) {
    for (; verdict != outcome.verdicts.end() && verdict->step < step; out << *verdict++ << '\n') {
      while (alarm != outcome.alarms.end() &&
             std::tie(alarm->step, alarm->time) <= std::tie(verdict->step, verdict->time))
        out << *alarm++ << '\n';
    }
    while (alarm != outcome.alarms.end() && alarm->step < step) out << *alarm++ << '\n';
  };
  for (const Event& event : outcome.events) {
    print_before(event.step);
    out << event << '\n';
  }
  print_before(UINT64_MAX);
  for (const Refusal& refusal : outcome.refusals) out << refusal << '\n';
  for (const PredicateError& error : outcome.errors) out << error << '\n';
  for (const std::string& context : outcome.partial_contexts)
    out << printable(context) << " starts with a part of its history\n";
  return out;
}

std::ostream& operator<<(std::ostream& out, const ConstraintStats& stats) {
  return out << fmt::format("{}: {} raised, {} cleared, {} steps in {} tasks, {} unknown tests{}",
                            printable(stats.name), stats.raised, stats.cleared, stats.steps, stats.tasks, stats.unknown,
                            stats.dropped > 0 ? fmt::format(", {} dropped", stats.dropped) : "");
}

std::ostream& operator<<(std::ostream& out, const Stats& stats) {
  std::uint64_t tasks = 0;
  for (const ConstraintStats& constraint : stats.constraints) tasks += constraint.tasks;
  out << fmt::format(
      "records: {}\nsteps: {}\ntasks: {}\nlate: {}\nmissed contexts: {}\nrefused: {}\nlive elements: {}\n",
      stats.records, stats.steps, tasks, stats.late, stats.missed_contexts, stats.refused, stats.live_elements);
  if (stats.predicate_errors > 0) out << fmt::format("predicate errors: {}\n", stats.predicate_errors);
  if (stats.dropped + stats.withdrawn + stats.held > 0)
    out << fmt::format("dropped: {}\nwithdrawn: {}\nheld: {}\n", stats.dropped, stats.withdrawn, stats.held);
  out << "violations:\n";
  for (const ConstraintStats& constraint : stats.constraints) out << "  " << constraint << '\n';
  return out;
}

}  // namespace infuse
