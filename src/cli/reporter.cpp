#include "cli/reporter.hpp"

#include <algorithm>
#include <set>

#include "write/episodes_csv.hpp"

#include "syntax/text.hpp"

#include <infuse/checker.hpp>

namespace infuse::cli {

Reporter::Reporter(const Setup& setup, ResultBuffer& out)
    : arguments_(setup.arguments),
      loaded_(setup.loaded),
      writer_{arguments_.format, *setup.sources.names, wants_colour(), arguments_.details},
      out_(out) {
  widen_to(loaded_);
  if (arguments_.format == io::OutputFormat::csv && !setup.earlier) out_.pending = io::episodes_header;
}

void Reporter::widen_to(const LoadedRules& loaded) {
  const bool all = arguments_.options.all_violations || arguments_.format == io::OutputFormat::links;
  std::set<std::string_view> alarmed;
  for (const AlarmInfo& alarm : loaded.rules.alarms().first(loaded.shown_alarms)) {
    alarmed.insert(alarm.constraint);
    shown_.try_emplace(alarm.name);
  }
  for (const ConstraintInfo& constraint : loaded.rules.constraints()) {
    if (arguments_.format == io::OutputFormat::csv || (!all && alarmed.contains(constraint.name))) continue;
    written_[constraint.name].clearings = arguments_.format == io::OutputFormat::json ||
                                          (arguments_.is_live() && !loaded.rules.is_momentary(constraint.name));
  }
}

void Reporter::narrow_to(const LoadedRules& loaded, const Checker& checker) {
  auto written = std::exchange(written_, {});
  auto shown = std::exchange(shown_, {});
  widen_to(loaded_ = loaded);
  for (auto& [name, own] : written_) own.raised = written[name].raised;
  for (auto& [name, opened] : shown_) opened = shown[name];
  standing_ = open_ = 0;
  for (const ConstraintStats& own : checker.stats().constraints)
    standing_ += written_.contains(own.name) ? own.raised - own.cleared : 0;
  for (const Alarm& alarm : checker.alarms()) open_ += shown_.count(alarm.info().name);
}

void Reporter::report(const Event& event) {
  const auto written = written_.find(event.violation.constraint());
  if (written == written_.end()) return;
  if (event.raised()) {
    ++raised_;
    ++written->second.raised;
  }
  if (event.raised()) {
    ++standing_;
  } else {
    --standing_;
  }
  if (event.raised() || written->second.clearings) writer_.append(event, out_.pending);
  out_.flush_if_large();
}

void Reporter::report(const AlarmEvent& event) {
  const auto shown = shown_.find(event.alarm.info().name);
  if (shown == shown_.end()) return;
  if (event.opened()) {
    ++opened_;
    ++shown->second;
  }
  if (event.opened()) {
    ++open_;
  } else {
    --open_;
  }
  writer_.append(event, out_.pending);
  out_.flush_if_large();
}

void Reporter::report(const Verdict& verdict) {
  // The report's plots need the verdicts of all records, for their flags.
  if (verdict.passed() && !arguments_.options.all_verdicts) return;
  if (!verdict.passed()) ++(verdict.kind == Verdict::Kind::dropped ? dropped_ : withdrawn_);
  writer_.append(verdict, out_.pending);
  out_.flush_if_large();
}

void Reporter::report(const Refusal& refusal) {
  writer_.append(refusal, out_.pending);
  out_.flush_if_large();
}

void Reporter::report_open_episodes(const Checker& checker) {
  if (writer_.format != io::OutputFormat::csv) return;
  for (const Alarm& alarm : checker.alarms()) io::append_episode(alarm, std::nullopt, out_.pending);
}

std::string Reporter::findings(bool interrupted) const {
  const auto tally = [interrupted](std::uint64_t count, std::string_view noun, std::uint64_t lasting,
                                   std::string_view state) {
    if (count + lasting == 0) return fmt::format("no {}s{}", noun, interrupted ? " so far" : "");
    return fmt::format("{} ({} still {})", count > 0 ? counted(count, noun) : fmt::format("no new {}s", noun), lasting,
                       state);
  };
  std::string text = alarms().empty() && opened_ == 0 ? "" : tally(opened_, "alarm", open_, "open");
  if (text.empty() || !written_.empty() || raised_ > 0)
    text += (text.empty() ? "" : ", ") + tally(raised_, "violation", standing_, "standing");
  if (dropped_ > 0) text += fmt::format(", {} dropped", counted(dropped_, "record"));
  if (withdrawn_ > 0) text += fmt::format(", {} withdrawn", counted(withdrawn_, "record"));
  const auto list = [&text](const std::string& name, std::uint64_t count) {
    if (count > 0) text += fmt::format("\n  {}: {}", syntax::printable(name), count);
  };
  for (const AlarmInfo& alarm : alarms()) list("alarm " + alarm.name, shown_.at(alarm.name));
  for (const ConstraintInfo& constraint : loaded_.rules.constraints()) {
    if (const auto written = written_.find(constraint.name); written != written_.end())
      list(constraint.name, written->second.raised);
  }
  return text;
}

std::string Reporter::totals(const Summary& summary, bool interrupted) const {
  std::string text = interrupted ? "Interrupted after " : "";
  text += counted(summary.stats.records, "record") + ", ";
  if (summary.stats.refused > 0) {
    text += summary.refusals() + ", ";
  } else if (!summary.all_checked() && !interrupted) {
    text += "not all checked, ";
  }
  return text + findings(interrupted);
}

}  // namespace infuse::cli
