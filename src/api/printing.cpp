// Everything is formatted here and written as text, so the stream's locale changes nothing.
#include <fmt/format.h>

#include <ostream>

#include <infuse/detail/text.hpp>
#include <infuse/outcome.hpp>

#include "base/element.hpp"
#include "base/values.hpp"
#include "language/program.hpp"

namespace infuse {

using detail::printable;

std::ostream& operator<<(std::ostream& out, const RecordView& record) {
  const RecordInfo& info = record.info();
  out << printable(info.name) << ' ' << printable(record.id()) << " {";
  for (std::size_t i = 0; i < language::field_count(info); ++i) {
    out << (i == 0 ? "" : ", ") << printable(language::field_at(info, i).name) << ": "
        << detail::Access::element(record).values()[i];
  }
  return out << '}';
}

std::ostream& operator<<(std::ostream& out, const Binding& binding) {
  return out << printable(binding.variable) << " = " << binding.record;
}

std::ostream& operator<<(std::ostream& out, const Violation& violation) {
  out << printable(violation.constraint());
  if (!violation.message().empty()) out << ": " << printable(violation.message());
  for (const Binding& binding : violation.bindings()) out << "\n  " << binding;
  return out;
}

std::ostream& operator<<(std::ostream& out, const Event& event) {
  if (event.time) out << Value{*event.time} << ' ';
  return out << (event.raised() ? "raised " : "cleared ") << event.violation;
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
  for (const Event& event : outcome.events) out << event << '\n';
  for (const Refusal& refusal : outcome.refusals) out << refusal << '\n';
  for (const PredicateError& error : outcome.errors) out << error << '\n';
  return out;
}

std::ostream& operator<<(std::ostream& out, const ConstraintStats& stats) {
  return out << fmt::format("{}: {} raised, {} cleared, {} steps in {} tasks", printable(stats.name), stats.raised,
                            stats.cleared, stats.steps, stats.tasks);
}

std::ostream& operator<<(std::ostream& out, const Stats& stats) {
  std::uint64_t tasks = 0;
  for (const ConstraintStats& constraint : stats.constraints) tasks += constraint.tasks;
  out << fmt::format(
      "records: {}\nsteps: {}\ntasks: {}\nlate: {}\nmissed contexts: {}\nrefused: {}\nlive elements: {}\n",
      stats.records, stats.steps, tasks, stats.late, stats.missed_contexts, stats.refused, stats.live_elements);
  if (stats.predicate_errors > 0) out << fmt::format("predicate errors: {}\n", stats.predicate_errors);
  out << "violations:\n";
  for (const ConstraintStats& constraint : stats.constraints) out << "  " << constraint << '\n';
  return out;
}

}  // namespace infuse
