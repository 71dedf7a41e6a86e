#include "cli/reporter.hpp"

#include <fstream>
#include <set>
#include <sstream>

#include <infuse/detail/insight.hpp>
#include <infuse/detail/text.hpp>

#include "io/episodes_csv.hpp"

namespace infuse::cli {
namespace {

constexpr std::uint64_t shown_per_cause = 10;
constexpr std::size_t flush_bytes = std::size_t{64} << 10;

/// Not from `getrusage`, which can give the peak of the program that started this one.
double peak_mebibytes() {
  std::ifstream status{"/proc/self/status"};
  double kibibytes = 0;
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  status >> kibibytes;
  return kibibytes / 1024;
}

std::string cause_of(const Refusal& refusal) {
  return refusal.field.empty() ? fmt::format("#{}", static_cast<int>(refusal.reason)) : refusal.field;
}

}  // namespace

Reporter::Reporter(const CheckArguments& arguments, const Sources& sources, const Rules& rules,
                   std::size_t shown_alarms)
    : writer_{arguments.format, sources.names(), wants_colour(), arguments.details},
      total_bytes_(sources.total_bytes),
      constraints_(rules.constraints()),
      alarms_(rules.alarms().first(shown_alarms)),
      opened_by_alarm_(shown_alarms) {
  const bool all = arguments.options.all_violations || arguments.format == io::OutputFormat::links;
  std::set<std::string_view> alarmed;
  for (const AlarmInfo& alarm : alarms_) alarmed.insert(alarm.constraint);
  for (const ConstraintInfo& constraint : constraints_) {
    if (arguments.format == io::OutputFormat::csv || (!all && alarmed.contains(constraint.name))) continue;
    written_[&constraint.name].clearings =
        arguments.format == io::OutputFormat::json || (arguments.live && !detail::is_momentary(rules, constraint.name));
  }
  if (arguments.format == io::OutputFormat::csv) pending_ = io::episodes_header;
  for (const std::string& warning : warnings(rules)) console_.say("warning: " + warning);
}

void Reporter::report(const Event& event) {
  const auto written = written_.find(&event.violation.constraint());
  if (written == written_.end()) return;
  if (event.raised()) ++raised_, ++written->second.raised;
  event.raised() ? ++standing_ : --standing_;
  if (event.raised() || written->second.clearings) writer_.append(event, pending_);
  if (pending_.size() >= flush_bytes) flush();
}

void Reporter::report(const AlarmEvent& event) {
  if (!shows(event.alarm)) return;
  if (event.opened()) ++opened_, ++opened_by_alarm_[static_cast<std::size_t>(&event.alarm.info() - alarms_.data())];
  event.opened() ? ++open_ : --open_;
  writer_.append(event, pending_);
  if (pending_.size() >= flush_bytes) flush();
}

void Reporter::report(const Verdict& verdict) {
  if (!verdict.passed()) ++(verdict.kind == Verdict::Kind::dropped ? dropped_ : withdrawn_);
  writer_.append(verdict, pending_);
  if (pending_.size() >= flush_bytes) flush();
}

void Reporter::report(const Outcome& outcome, const Parcel& parcel) {
  for (const std::string& note : parcel.notes) console_.say(note);
  report(outcome, parcel.rejected);
  entries_ += parcel.batch.size();
  if (total_bytes_)
    console_.show_progress(entries_, static_cast<double>(parcel.bytes_read) / static_cast<double>(*total_bytes_));
}

void Reporter::report(const Outcome& outcome, std::span<const Rejected> rejected) {
  rejected_ += rejected.size();
  const auto refuse_rejected_until = [&](std::size_t index) {
    for (; !rejected.empty() && rejected.front().index <= index; rejected = rejected.subspan(1)) {
      refuse(rejected.front().place, rejected.front().fault.cause(), rejected.front().fault.what());
    }
  };
  for (const Refusal& refusal : outcome.refusals) {
    refuse_rejected_until(refusal.index.value_or(0));
    refuse(io::Place::of(refusal.tag), cause_of(refusal), refusal.message);
  }
  refuse_rejected_until(SIZE_MAX);
  flush();
}

void Reporter::refuse(io::Place place, const std::string& cause, std::string_view message) {
  ++refused_;
  const std::uint64_t count = ++refusals_[{place.file, cause}];
  if (count > shown_per_cause) return;
  const std::string_view more = count == shown_per_cause ? " (more like this are only counted)" : "";
  console_.say(shown_refusals_.emplace_back(
      io::located(writer_.files[place.file], place.line, fmt::format("refused: {}{}", message, more))));
}

void Reporter::flush() {
  if (pending_.empty()) return;
  console_.clear_progress();
  if (!write_results(pending_)) throw OutputClosed{};
  pending_.clear();
}

void Reporter::note_troubles(const Stats& stats) {
  std::uint64_t hidden = 0;
  for (const auto& [cause, count] : refusals_) hidden += count - std::min(count, shown_per_cause);
  if (hidden > 0)
    console_.say(fmt::format("{} refused in all, {} of them not shown", counted(refused_, "record"), hidden));

  if (stats.late > 0) {
    console_.say(fmt::format(
        "note: {} came after a later one, and so may have met fewer others; sort the input, or use --reorder",
        counted(stats.late, "record")));
  }
  if (stats.missed_contexts > 0) {
    console_.say(
        fmt::format("note: a record was too late for a context {}, so the rules over it did not check that record; "
                    "--max-jump refuses a stamp that is far ahead",
                    counted(stats.missed_contexts, "time")));
  }
}

void Reporter::finish(const Stats& stats, std::span<const Alarm> open, bool interrupted) {
  std::set<std::string_view> told;
  for (const Alarm& alarm : open) {
    told.insert(alarm.info().constraint);
    if (writer_.format == io::OutputFormat::csv) io::append_episode(alarm, std::nullopt, pending_);
  }
  flush();
  note_troubles(stats);
  for (std::size_t number = 0; number < constraints_.size(); ++number) {
    const ConstraintStats& own = stats.constraints[number];
    if (own.raised > own.cleared && !written_.contains(&constraints_[number].name) && !told.contains(own.name))
      console_.say(
          fmt::format("note: {} is failing at the end, and its alarm is still waiting; --drain lets that time pass",
                      detail::printable(own.name)));
  }
  if (stats.held > 0) {
    console_.say(fmt::format("note: {} still held at the end, with no verdict; --drain lets that time pass",
                             counted(stats.held, "record")));
  }
  sum_up(stats.records + rejected_, refused_ == 0 ? stats.missed_contexts : 0, interrupted);
}

void Reporter::abandon() {
  flush();
  sum_up(entries_ + rejected_, 0, true);
  console_.say("note: more had been read, which was checked only in part");
}

std::string Reporter::findings(bool interrupted) const {
  const auto tally = [interrupted](std::uint64_t count, std::string_view noun, std::uint64_t lasting,
                                   std::string_view state) {
    return count > 0 ? fmt::format("{} ({} still {})", counted(count, noun), lasting, state)
                     : fmt::format("no {}s{}", noun, interrupted ? " so far" : "");
  };
  std::string text = alarms_.empty() ? "" : tally(opened_, "alarm", open_, "open");
  if (alarms_.empty() || !written_.empty())
    text += (text.empty() ? "" : ", ") + tally(raised_, "violation", standing_, "standing");
  if (dropped_ > 0) text += fmt::format(", {} dropped", counted(dropped_, "record"));
  if (withdrawn_ > 0) text += fmt::format(", {} withdrawn", counted(withdrawn_, "record"));
  const auto list = [&text](const std::string& name, std::uint64_t count) {
    if (count > 0) text += fmt::format("\n  {}: {}", detail::printable(name), count);
  };
  for (std::size_t number = 0; number < alarms_.size(); ++number)
    list("alarm " + alarms_[number].name, opened_by_alarm_[number]);
  for (const ConstraintInfo& constraint : constraints_) {
    if (const auto written = written_.find(&constraint.name); written != written_.end())
      list(constraint.name, written->second.raised);
  }
  return text;
}

void Reporter::sum_up(std::uint64_t records, std::uint64_t missed, bool interrupted) {
  const std::string summary =
      fmt::format("{}{}, {}{}{}", interrupted ? "Interrupted after " : "", counted(records, "record"),
                  refused_ > 0 ? fmt::format("{} refused, ", refused_) : "",
                  missed > 0 ? "some too late for a context, " : "", findings(interrupted));
  if (writer_.format == io::OutputFormat::text) {
    pending_ = fmt::format("{}{}\n", has_findings() ? "\n" : "", summary);
    flush();
  } else if (interrupted) {
    console_.say(summary);
  }
}

Stats Reporter::completed(Stats stats) const {
  stats.records += rejected_;
  stats.refused += rejected_;
  return stats;
}

void Reporter::print_stats(const Stats& stats, std::chrono::duration<double> elapsed) {
  std::ostringstream text;
  text << completed(stats) << fmt::format("time: {:.3f} s\npeak memory: {:.1f} MiB", elapsed.count(), peak_mebibytes());
  console_.say(text.view());
}

}  // namespace infuse::cli
