// The one place that turns what a run has counted into a status, warnings and notes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ostream>

#include <infuse/options.hpp>
#include <infuse/summary.hpp>

#include "syntax/text.hpp"

namespace infuse {
namespace {

using syntax::counted;

/// It is rounded up, so that it is enough and easy to type.
Duration rounded_up(Duration duration) {
  using namespace std::chrono;
  if (duration > hours{10}) return ceil<hours>(duration);
  if (duration > minutes{10}) return ceil<minutes>(duration);
  if (duration > seconds{1}) return ceil<seconds>(duration);
  return ceil<milliseconds>(duration);
}

std::string describe(const TooLate& late, const Summary::Wording& wording) {
  const auto place = [&wording](std::optional<std::uint64_t> tag) {
    return tag && wording.place ? wording.place(*tag) : "";
  };
  const std::string first = place(late.tag);
  const std::string mover = place(late.mover);
  const std::string remedy =
      late.enough_reorder > default_max_jump
          ? fmt::format("if the clock is wrong, {} sets it back", wording.rewind)
          : fmt::format("{} {} would have been enough", wording.reorder, to_string(rounded_up(late.enough_reorder)));
  return fmt::format("{} too late to be checked in full. The first {} the time {}, when {} to {}; {}",
                     counted(late.records, "record") + (late.records == 1 ? " was" : " were"),
                     first.empty() ? "has" : fmt::format("is {}, with", first), to_string(late.time),
                     mover.empty() ? "the clock had moved" : mover + " had moved the clock", to_string(late.clock),
                     remedy);
}

/// `2 records that lacked 'celsius', and 1 that lacked 'rh'`
std::string lacking_records(const Undecided& undecided) {
  std::vector<std::string> parts;
  parts.reserve(undecided.lacking.size());
  for (const auto& [field, records] : undecided.lacking)
    parts.push_back(fmt::format("{} that lacked '{}'",
                                parts.empty() ? counted(records, "record") : std::to_string(records), field));
  return fmt::format("{}", fmt::join(parts, ", and "));
}

std::vector<std::string> printable_lines(std::vector<std::string> lines) {
  for (std::string& line : lines) line = syntax::printable(line);
  return lines;
}

}  // namespace

std::string Summary::refusals() const {
  std::vector<std::string> parts;
  if (refused_records() > 0) parts.push_back(fmt::format("{} refused", refused_records()));
  if (refused_values > 0) parts.push_back(counted(refused_values, "value") + " refused");
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool Summary::all_checked() const {
  return stats.refused == 0 && stats.predicate_errors == 0 && too_late.records == 0 &&
         std::ranges::none_of(undecided, &Undecided::decided_nothing) && unfilled.empty() && outlasted.empty() &&
         hidden_by_sorting.empty() && !is_empty && !is_cut_short;
}

Summary::Status Summary::status(bool has_found) const {
  if (!all_checked()) return Status::unchecked;
  return has_found ? Status::found : Status::nothing_found;
}

std::vector<std::string> Summary::warnings(const Wording& wording) const {
  std::vector<std::string> lines;
  if (is_empty) lines.emplace_back("the data holds no records, so nothing was checked");
  if (too_late.records > 0) lines.push_back(describe(too_late, wording));
  for (const Undecided& own : undecided) {
    if (own.decided_nothing)
      lines.push_back(fmt::format("{} decided nothing, since it had only {}", own.constraint, lacking_records(own)));
  }
  for (const auto& [constraint, context] : unfilled)
    lines.push_back(fmt::format("{} was not checked against {}, since nothing filled that context; {} does", constraint,
                                context, wording.load));
  for (const auto& [constraint, context] : outlasted) {
    lines.push_back(
        fmt::format("{} was not checked against {}, since a record leaves that context while it still waits; give it a "
                    "longer 'keep'",
                    constraint, context));
  }
  for (const std::string& constraint : hidden_by_sorting) {
    lines.push_back(
        fmt::format("{} looks for times that go back, and sorting has hidden them; {} takes the rows as they come",
                    constraint, wording.no_sort));
  }
  if (stats.predicate_errors > 0)
    lines.push_back(fmt::format("{} threw", counted(stats.predicate_errors, "predicate call")));
  return printable_lines(std::move(lines));
}

std::vector<std::string> Summary::notes(const Wording& wording) const {
  std::vector<std::string> lines;
  if (stats.late > 0 && too_late.records == 0)
    lines.push_back(fmt::format("{} came late, but still in time to be checked", counted(stats.late, "record")));
  for (const Undecided& own : undecided) {
    if (!own.decided_nothing)
      lines.push_back(fmt::format("{} was undecided for {}", own.constraint, lacking_records(own)));
  }
  if (pending > 0) {
    lines.push_back(
        fmt::format("{} still waiting at the end for a deadline ('after'), and so pending; {} lets that time pass",
                    counted(pending, "record"), wording.drain));
  }
  for (const std::string& constraint : waiting)
    lines.push_back(fmt::format("{} is failing at the end, and its alarm is still waiting; {} lets that time pass",
                                constraint, wording.drain));
  if (suspects > 0) {
    lines.push_back(
        fmt::format("the time of {} is far from the clock; the records after that will show whether it is right",
                    counted(suspects, "record")));
  }
  return printable_lines(std::move(lines));
}

std::ostream& operator<<(std::ostream& out, const Summary& summary) {
  out << fmt::format("{}, {}, {}, {}, {} dropped\n", counted(summary.stats.records, "record"),
                     summary.stats.refused > 0 ? summary.refusals() : "0 refused",
                     counted(summary.violations, "violation"), counted(summary.alarms, "alarm"), summary.stats.dropped);
  for (const std::string& warning : summary.warnings({})) out << "warning: " << warning << '\n';
  for (const std::string& note : summary.notes({})) out << "note: " << note << '\n';
  return out;
}

}  // namespace infuse
