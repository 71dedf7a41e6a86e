// The command `check`.
#include <infuse/detail/insight.hpp>

#include "cli/interrupt.hpp"
#include "cli/reporter.hpp"
#include "cli/run.hpp"
#include "write/report/report.hpp"

namespace infuse::cli {
namespace {

std::optional<ReplacedFile> report_file_of(Setup& setup) {
  const std::optional<std::string>& path = setup.arguments.report;
  if (!path) return std::nullopt;
  setup.files_in_use.add_output(*path, "--report");
  require_earlier_output(*path, "--report", "report", io::Report::is_start_of_page);
  return ReplacedFile{*path, "the report"};
}

class Check final : Subcommand {
 public:
  explicit Check(const CheckArguments& arguments) : setup_(arguments, Setup::Purpose::check) {}

  Exit run() {
    try {
      return check_all();
    } catch (const OutputClosed&) {
      if (report_) throw std::runtime_error("the output was closed before the end, so there is no report");
      return run_.exit_after_closed_output(reporter_.has_findings());
    }
  }

 private:
  void on_event(const Event& event) override { reporter_.report(event); }

  void on_alarm(const AlarmEvent& event) override {
    if (report_) report_->note(event);
    reporter_.report(event);
  }

  void on_verdict(const Verdict& verdict) override {
    if (report_) report_->note(verdict);
    reporter_.report(verdict);
  }

  void on_refusal(const Refusal& refusal) override { reporter_.report(refusal); }

  void on_part(StreamPart& part) override { entries_ += part.batch.size(); }
  void before_reload(const LoadedRules& other) override { reporter_.widen_to(other); }
  void after_reload(const LoadedRules& loaded, const Checker& checker) override {
    reporter_.narrow_to(loaded, checker);
  }

  void reload(const std::function<void()>& reload_rules) override {
    if (reload_rules && report_) throw UsageError("a run with --report keeps to one set of rules");
    Subcommand::reload(reload_rules);
  }

  /// Once the checker has the report's rules.
  void start_report() {
    Checker& checker = run_.job().checker();
    report_ = std::make_unique<io::Report>(setup_.loaded.rules, *setup_.sources.names);
    detail::observe(checker, [this](RecordView record) { report_->note(record); });
    for (const Alarm& alarm : checker.alarms()) report_->note({AlarmEvent::Kind::opened, 0, alarm.since(), alarm});
  }

  Exit check_all() {
    try {
      run_.resume();
      if (report_file_) start_report();
      const Summary summary = run_.read();
      const bool interrupted = run_.job().was_stopped();
      write_report(summary, interrupted);
      if (run_.job().has_ended()) reporter_.report_open_episodes(run_.job().checker());
      write_totals(summary, interrupted);
      if (setup_.arguments.stats) messages_.tell(run_.job().checker().stats());
      return exit_of(summary.status(reporter_.has_findings()));
    } catch (const Abandoned&) {
      write_totals({.stats = {.records = entries_}}, true);
      messages_.console().say("note: more had been read, which was checked only in part");
      return Exit::error;
    } catch (const ReadError&) {
      out_.flush();
      Summary summary = run_.job().summary();
      summary.is_cut_short = true;
      write_report(summary, true);
      throw;
    } catch (const std::exception&) {
      out_.flush();  // what was found before the failure
      throw;
    }
  }

  void write_totals(const Summary& summary, bool interrupted) {
    const std::string totals = reporter_.totals(summary, interrupted);
    const bool is_text = setup_.arguments.format == io::OutputFormat::text;
    if (is_text) out_.pending += fmt::format("{}{}\n", reporter_.has_findings() ? "\n" : "", totals);
    out_.flush();
    if (!is_text && interrupted) messages_.console().say(totals);
  }

  /// A run that was cut short writes what it has only where there is no earlier report.
  void write_report(const Summary& summary, bool interrupted) {
    const std::unique_ptr<io::Report> report = std::move(report_);
    if (!report) return;
    if (summary.is_cut_short && report_file_->has_earlier_content()) {
      messages_.console().say(io::located(*setup_.arguments.report, 0, "note: the earlier report is left as it was"));
      return;
    }
    const Checker& checker = run_.job().checker();
    const io::RunFacts facts{setup_.arguments.rules.path, summary, messages_.wording(), interrupted,
                             messages_.first_refusals()};
    report_file_->replace(report->page(facts, checker.alarms(), checker.clock()));
  }

  Setup setup_;
  std::optional<ReplacedFile> report_file_ = report_file_of(setup_);
  std::unique_ptr<io::Report> report_;
  Messages messages_{setup_};
  ResultBuffer out_{messages_.console(), setup_.saves_before_writing()};
  Reporter reporter_{setup_, out_};
  Run run_{setup_, *this, messages_, out_};
  std::uint64_t entries_ = 0;
};

}  // namespace

Exit check(const CheckArguments& arguments) { return Check{arguments}.run(); }

}  // namespace infuse::cli
