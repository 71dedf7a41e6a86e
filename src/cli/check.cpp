// The command `check`.

#include "cli/interrupt.hpp"
#include "cli/reporter.hpp"
#include "cli/run.hpp"

#include <infuse/checker.hpp>
#include <infuse/report.hpp>
#include "read/error.hpp"

namespace infuse::cli {
namespace {

/// Whether a file that starts like this is a report, of this release or an earlier one.
bool is_start_of_report(std::string_view start) {
  return start.starts_with("<!doctype html>") && start.find("<title>infuse report</title>") != std::string_view::npos;
}

std::optional<ReplacedFile> report_file_of(Setup& setup) {
  const std::optional<std::string>& path = setup.arguments.report;
  if (!path) return std::nullopt;
  setup.files_in_use.add_output(*path, "--report");
  require_earlier_output(*path, "--report", "report", is_start_of_report);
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

  void on_refusal(const Refusal& refusal) override {
    if (report_) report_->note(refusal);
    reporter_.report(refusal);
  }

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
    report_ = std::make_unique<Report>(
        run_.job().checker(), ReportOptions{setup_.arguments.rules.path, *setup_.sources.names, messages_.wording()});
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
      return exit_of(summary.status(reporter_.has_findings() || summary.violations > 0));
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
    const std::unique_ptr<Report> report = std::move(report_);
    if (!report) return;
    if (summary.is_cut_short && report_file_->has_earlier_content()) {
      messages_.console().say(io::located(*setup_.arguments.report, 0, "note: the earlier report is left as it was"));
      return;
    }
    report_file_->replace(report->page(run_.job().checker(), summary, interrupted));
  }

  Setup setup_;
  std::optional<ReplacedFile> report_file_ = report_file_of(setup_);
  std::unique_ptr<Report> report_;
  Messages messages_{setup_};
  ResultBuffer out_{messages_.console(), setup_.saves_before_writing()};
  Reporter reporter_{setup_, out_};
  Run run_{setup_, *this, messages_, out_};
  std::uint64_t entries_ = 0;
};

}  // namespace

Exit check(const CheckArguments& arguments) { return Check{arguments}.run(); }

}  // namespace infuse::cli
