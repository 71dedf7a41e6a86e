#include "cli/reporter.hpp"

#include <algorithm>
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

Reporter::Reporter(const Setup& setup)
    : arguments_(setup.arguments),
      checker_(setup.checker),
      edition_(setup.edition),
      writer_{arguments_.format, setup.sources.names(), wants_colour(), arguments_.details},
      total_bytes_(setup.sources.total_bytes) {
  widen_to(edition_);
  if (arguments_.format == io::OutputFormat::csv && !setup.earlier) pending_ = io::episodes_header;
  for (const std::string& warning : warnings(edition_.rules)) console_.say("warning: " + warning);
}

void Reporter::resume(Stats earlier, std::uint64_t rejected) {
  earlier_ = std::move(earlier);
  rejected_before_ = rejected;
}

void Reporter::widen_to(const Edition& edition) {
  const bool all = arguments_.options.all_violations || arguments_.format == io::OutputFormat::links;
  std::set<std::string_view> alarmed;
  for (const AlarmInfo& alarm : edition.rules.alarms().first(edition.shown_alarms)) {
    alarmed.insert(alarm.constraint);
    shown_.try_emplace(alarm.name);
  }
  for (const ConstraintInfo& constraint : edition.rules.constraints()) {
    if (arguments_.format == io::OutputFormat::csv || (!all && alarmed.contains(constraint.name))) continue;
    written_[constraint.name].clearings =
        arguments_.format == io::OutputFormat::json ||
        (arguments_.is_live() && !detail::is_momentary(edition.rules, constraint.name));
  }
}

void Reporter::narrow_to(const Edition& edition, const Checker& checker) {
  auto written = std::exchange(written_, {});
  auto shown = std::exchange(shown_, {});
  widen_to(edition_ = edition);
  for (auto& [name, own] : written_) own.raised = written[name].raised;
  for (auto& [name, opened] : shown_) opened = shown[name];
  standing_ = open_ = 0;
  for (const ConstraintStats& own : checker.stats().constraints)
    standing_ += written_.contains(own.name) ? own.raised - own.cleared : 0;
  for (const Alarm& alarm : checker.alarms()) open_ += shown_.count(alarm.info().name);
}

void Reporter::note_kept(const std::string& state, std::uint64_t records) {
  if (records == 0) return;
  console_.say(io::located(
      state, 0,
      fmt::format("note: it keeps {} back for the next run; --finish ends the input", counted(records, "record"))));
}

void Reporter::report(const Event& event) {
  const auto written = written_.find(event.violation.constraint());
  if (written == written_.end()) return;
  if (event.raised()) ++raised_, ++written->second.raised;
  event.raised() ? ++standing_ : --standing_;
  if (event.raised() || written->second.clearings) writer_.append(event, pending_);
  if (pending_.size() >= flush_bytes) flush();
}

void Reporter::report(const AlarmEvent& event) {
  const auto shown = shown_.find(event.alarm.info().name);
  if (shown == shown_.end()) return;
  if (event.opened()) ++opened_, ++shown->second;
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

void Reporter::note_troubles(const Stats& all) {
  const Stats stats = of_this_run(all);
  std::uint64_t hidden = 0;
  for (const auto& [cause, count] : refusals_) hidden += count - std::min(count, shown_per_cause);
  if (hidden > 0)
    console_.say(fmt::format("{} refused in all, {} of them not shown", counted(refused_, "record"), hidden));

  note_disorder(stats);
}

void Reporter::note_disorder(const Stats& stats) {
  const bool has_own_clock = arguments_.is_live() || arguments_.options.application_clock;
  const std::string_view remedy = has_own_clock             ? "--reorder waits for such records"
                                  : arguments_.reading.sort ? "an earlier run or an \"@advance\" had moved the clock"
                                                            : "--sort puts the input in order";
  has_missed_ = stats.missed_contexts > 0;
  if (stats.late > 0) {
    console_.say(fmt::format("note: {} came {}, and so may have met fewer others; {}", counted(stats.late, "record"),
                             has_own_clock ? "late for the clock" : "after a later one", remedy));
  }
  const detail::Misses misses = detail::misses(checker_);
  if (!has_missed_ || misses.records == 0) return;
  const auto place = [this](std::uint64_t tag) { return detail::printable(io::Place::of(tag).in(writer_.files)); };
  console_.say(fmt::format(
      "warning: {} too late for a context, and so the rules over that did not check {}. The first is {}, with the time "
      "{}, when {} to {}{}",
      counted(misses.records, "record") + (misses.records == 1 ? " was" : " were"), misses.records == 1 ? "it" : "them",
      place(misses.tag), to_string(misses.time),
      misses.mover ? place(*misses.mover) + " had moved the clock" : "the clock had moved", to_string(misses.clock),
      has_own_clock || !misses.mover ? "" : "; use --sort, or --max-jump if that time is wrong"));
}

void Reporter::finish(bool interrupted, bool has_ended) {
  const Stats stats = checker_.stats();
  if (has_ended) note_leftovers(stats);
  flush();
  note_troubles(stats);
  const Stats own = of_this_run(stats);
  sum_up(own.records, refused_ == 0 ? own.missed_contexts : 0, interrupted);
}

void Reporter::note_leftovers(const Stats& stats) {
  std::set<std::string_view> told;
  for (const Alarm& alarm : checker_.alarms()) {
    told.insert(alarm.info().constraint);
    if (writer_.format == io::OutputFormat::csv) io::append_episode(alarm, std::nullopt, pending_);
  }
  for (const ConstraintStats& own : stats.constraints) {
    if (own.raised > own.cleared && !written_.contains(own.name) && !told.contains(own.name))
      console_.say(
          fmt::format("note: {} is failing at the end, and its alarm is still waiting; --drain lets that time pass",
                      detail::printable(own.name)));
  }
  if (const std::size_t awaited = detail::awaited(checker_); awaited > 0) {
    console_.say(
        fmt::format("note: {} still waiting at the end for a deadline ('after'), and so not checked against it; "
                    "--drain lets that time pass",
                    counted(awaited, "record")));
  }
  if (stats.held > 0) {
    console_.say(fmt::format("note: {} still held at the end, with no verdict; --drain lets that time pass",
                             counted(stats.held, "record")));
  }
}

void Reporter::abandon() {
  flush();
  sum_up(entries_ + rejected_, 0, true);
  console_.say("note: more had been read, which was checked only in part");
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
    if (count > 0) text += fmt::format("\n  {}: {}", detail::printable(name), count);
  };
  for (const AlarmInfo& alarm : alarms()) list("alarm " + alarm.name, shown_.at(alarm.name));
  for (const ConstraintInfo& constraint : edition_.rules.constraints()) {
    if (const auto written = written_.find(constraint.name); written != written_.end())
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

Stats Reporter::of_this_run(Stats stats) const {
  for (const auto count :
       {&Stats::records, &Stats::late, &Stats::missed_contexts, &Stats::refused, &Stats::dropped, &Stats::withdrawn})
    stats.*count -= earlier_.*count;
  stats.records += rejected_;
  stats.refused += rejected_;
  for (const ConstraintStats& earlier : earlier_.constraints) {
    const auto own = std::ranges::find(stats.constraints, earlier.name, &ConstraintStats::name);
    if (own == stats.constraints.end()) continue;
    for (const auto count : {&ConstraintStats::raised, &ConstraintStats::unknown, &ConstraintStats::dropped})
      (*own).*count -= std::min((*own).*count, earlier.*count);
  }
  return stats;
}

void Reporter::print_stats(Stats stats, std::chrono::duration<double> elapsed) {
  stats.records += rejected();
  stats.refused += rejected();
  std::ostringstream text;
  text << stats << fmt::format("time: {:.3f} s\npeak memory: {:.1f} MiB", elapsed.count(), peak_mebibytes());
  console_.say(text.view());
}

}  // namespace infuse::cli
