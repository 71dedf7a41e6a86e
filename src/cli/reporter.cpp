#include "cli/reporter.hpp"

#include <fstream>
#include <sstream>

#include <infuse/detail/text.hpp>

namespace infuse::cli {
namespace {

constexpr std::uint64_t shown_per_cause = 10;
constexpr std::size_t flush_bytes = std::size_t{64} << 10;

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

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

Reporter::Reporter(io::OutputFormat format, const Sources& sources, const Rules& rules)
    : writer_{format, {}, wants_colour()}, total_bytes_(sources.total_bytes), constraints_(rules.constraints()) {
  for (const SourceFile& file : sources.files) writer_.files.push_back(InputFile::name_of(file.path));
}

void Reporter::report(const Event& event) {
  if (event.raised()) ++raised_, ++raised_by_name_[&event.violation.constraint()];
  event.raised() ? ++standing_ : --standing_;
  writer_.append(event, pending_);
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
  console_.say(io::located(writer_.files[place.file], place.line, fmt::format("refused: {}{}", message, more)));
}

void Reporter::flush() {
  if (pending_.empty()) return;
  console_.clear_progress();
  if (!write_results(pending_)) throw OutputClosed{};
  pending_.clear();
}

void Reporter::finish(const Stats& stats, bool interrupted) {
  std::uint64_t hidden = 0;
  for (const auto& [cause, count] : refusals_) hidden += count - std::min(count, shown_per_cause);
  if (hidden > 0)
    console_.say(fmt::format("{} refused in all, {} of them not shown", counted(refused_, "record"), hidden));

  if (stats.late > 0) {
    console_.say(fmt::format(
        "note: {} came after a later one, and so may have met fewer others; sort the input, or use --reorder",
        counted(stats.late, "record")));
  }

  sum_up(stats.records + rejected_, interrupted);
}

void Reporter::abandon() {
  flush();
  sum_up(entries_ + rejected_, true);
  console_.say("note: more had been read, which was checked only in part");
}

void Reporter::sum_up(std::uint64_t records, bool interrupted) {
  std::string by_constraint;
  for (const ConstraintInfo& constraint : constraints_) {
    const auto raised = raised_by_name_.find(&constraint.name);
    if (raised != raised_by_name_.end())
      by_constraint += fmt::format("\n  {}: {}", detail::printable(constraint.name), raised->second);
  }
  const std::string summary =
      fmt::format("{}{}, {}{}{}{}", interrupted ? "Interrupted after " : "", counted(records, "record"),
                  refused_ > 0 ? fmt::format("{} refused, ", refused_) : "",
                  raised_ > 0   ? counted(raised_, "violation")
                  : interrupted ? "no violations so far"
                                : "no violations",
                  raised_ > 0 ? fmt::format(" ({} still standing)", standing_) : "", by_constraint);
  if (writer_.format == io::OutputFormat::text) {
    pending_ = fmt::format("{}{}\n", raised_ > 0 ? "\n" : "", summary);
    flush();
  } else if (interrupted) {
    console_.say(summary);
  }
}

void Reporter::print_stats(Stats stats, std::chrono::duration<double> elapsed) {
  stats.records += rejected_;
  stats.refused += rejected_;
  std::ostringstream text;
  text << stats << fmt::format("time: {:.3f} s\npeak memory: {:.1f} MiB", elapsed.count(), peak_mebibytes());
  console_.say(text.view());
}

}  // namespace infuse::cli
