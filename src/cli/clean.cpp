// The command `clean`.
#include <algorithm>

#include "cli/interrupt.hpp"
#include "cli/run.hpp"

#include <infuse/checker.hpp>

namespace infuse::cli {
namespace {

/// What the clean rows do not show.
class CleanTotals {
 public:
  void note(const Verdict& verdict) {
    if (verdict.kind != Verdict::Kind::withdrawn) return;
    const std::optional<Time> time = verdict.record.time();
    Withdrawals& own = withdrawals_[verdict.record.info().name];
    ++own.count;
    if (time && verdict.time) own.hold = std::max(own.hold, std::optional(*verdict.time - *time));
  }

  void tell(const Summary& summary, std::uint64_t unchecked, const Rules& rules, Console& console) const {
    const Stats& stats = summary.stats;
    for (const auto& [type, own] : withdrawals_) {
      console.say(syntax::printable(fmt::format(
          "note: {} withdrawn after passing, and so written all the same{}", counted(own.count, type + " row"),
          own.hold ? fmt::format("; 'hold {} {}' would have kept {} back", type, to_string(*own.hold),
                                 own.count == 1 ? "it" : "them")
                   : "")));
    }
    std::string causes;
    for (const ConstraintStats& own : stats.constraints) {
      const std::string name = syntax::printable(own.name);
      if (own.dropped > 0) causes += fmt::format("\n  {}: {}", name, own.dropped);
      if (own.raised > 0 && !rules.drops_records(own.name)) {
        console.say(fmt::format("note: {} had {}, but no 'resolve' drops its records, so their rows are written", name,
                                counted(own.raised, "violation")));
      }
    }
    const auto unless_none = [](std::uint64_t count, std::string_view what) {
      return count > 0 ? fmt::format(", {} {}", count, what) : "";
    };
    console.say(fmt::format(
        "{}, {} dropped{}{}{}{}{}", counted(stats.records, "record"), stats.dropped,
        unless_none(stats.withdrawn, "withdrawn"), stats.refused > 0 ? ", " + summary.refusals() : "",
        unless_none(unchecked, "rejected as too late to check"), unless_none(summary.pending, "pending"), causes));
  }

 private:
  struct Withdrawals {
    std::uint64_t count = 0;
    std::optional<Duration> hold;
  };

  std::map<std::string, Withdrawals> withdrawals_;  // It is indexed by record type.
};

std::optional<std::string> checked_rejects(const CleanArguments& arguments, Setup& setup) {
  if (!arguments.rejects) return std::nullopt;
  setup.files_in_use.add_output(*arguments.rejects, "--rejects");
  require_earlier_output(*arguments.rejects, "--rejects", "file of rejects", Cleaner::is_file_of_rejects);
  return arguments.rejects;
}

class Clean final : Subcommand {
 public:
  explicit Clean(const CleanArguments& arguments)
      : setup_(arguments.run, Setup::Purpose::clean),
        has_rejects_(arguments.rejects.has_value()),
        cleaner_(*setup_.sources.names, checked_rejects(arguments, setup_), arguments.run.reading.quotes, earlier()),
        transcriber_(
            std::make_shared<io::Transcriber>(*setup_.sources.names, earlier() ? earlier()->form : std::nullopt)) {}

  Exit run() {
    try {
      run_.resume();
      note_where_outputs_start();
      const Summary summary = run_.read(transcriber_);
      totals_.tell(summary, cleaner_.unchecked(), setup_.loaded.rules, messages_.console());
      if (setup_.arguments.stats) messages_.tell(run_.job().checker().stats());
      if (summary.is_cut_short) throw Abandoned{};
      return exit_of(summary.status(has_found(summary)));
    } catch (const Abandoned&) {
      throw std::runtime_error("interrupted, so the clean rows are not complete");
    } catch (const OutputClosed&) {
      if (has_rejects_)
        throw std::runtime_error("the output was closed before the end, so the rejects are not complete");
      return run_.exit_after_closed_output(has_found(run_.job().summary()));
    }
  }

 private:
  [[nodiscard]] const Cleaner::Backlog* earlier() const { return setup_.earlier ? &*setup_.earlier->backlog : nullptr; }

  /// A violation that no `resolve` acts on is a finding too, whether or not it has an alarm.
  static bool has_found(const Summary& summary) {
    const auto was_violated = [](const ConstraintStats& own) { return own.raised > 0; };
    return summary.found() || std::ranges::any_of(summary.stats.constraints, was_violated);
  }

  /// If this run is cut off before its first save, the next must still know which rows are this one's.
  void note_where_outputs_start() {
    if (!setup_.arguments.state) return;
    const Cleaner::Backlog backlog = cleaner_.sync(false);
    if (backlog.kept_until || backlog.rejected_until) run_.job().save();
  }

  void on_verdict(const Verdict& verdict) override {
    cleaner_.note(verdict);
    totals_.note(verdict);
  }

  void on_refusal(const Refusal& refusal) override { cleaner_.note(refusal); }

  void on_part(StreamPart& part) override {
    if (part.source.pieces.empty()) return;
    cleaner_.expect(std::exchange(part.source, {}), transcriber_->form());
  }

  void flush() override { cleaner_.flush(); }
  void add_to(Bookmark& bookmark) override { bookmark.backlog = cleaner_.sync(run_.is_ending()); }

  Setup setup_;
  bool has_rejects_;
  Cleaner cleaner_;
  std::shared_ptr<io::Transcriber> transcriber_;
  CleanTotals totals_;
  Messages messages_{setup_};
  ResultBuffer out_{messages_.console(), false};
  Run run_{setup_, *this, messages_, out_};
};

}  // namespace

Exit clean(const CleanArguments& arguments) { return Clean{arguments}.run(); }

}  // namespace infuse::cli
