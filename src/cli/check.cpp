// The commands that read data: `check` and `why`.
#include <cstring>
#include <filesystem>
#include <fstream>

#include <infuse/detail/insight.hpp>

#include "cli/interrupt.hpp"
#include "cli/run.hpp"
#include "io/report/report.hpp"
#include "io/text.hpp"

namespace infuse::cli {
namespace {

[[noreturn]] void fail_to_write_report(const std::string& path) {
  throw io::InputError(path, 0, fmt::format("cannot write the report: {}", std::strerror(errno)));
}

/// Opens the file now, so that a bad path costs no run.
std::unique_ptr<io::Report> open_report(const Setup& setup, std::ofstream& file) {
  const std::optional<std::string>& path = setup.arguments.report;
  if (!path) return nullptr;
  setup.require_no_input(*path, "--report");
  if (std::filesystem::exists(*path) &&
      io::is_one_of(std::filesystem::path{*path}.extension().string(), {".csv", ".tsv", ".jsonl", ".rules"}))
    throw io::InputError(*path, 0, "--report would overwrite this input; name a file such as report.html");
  file.open(*path, std::ios::binary);
  if (!file) fail_to_write_report(*path);
  return std::make_unique<io::Report>(setup.edition.rules, setup.sources.names());
}

class Check {
 public:
  explicit Check(const CheckArguments& arguments) : setup_(arguments, Setup::Purpose::check) {
    checker_.deliver_to({.on_event = [this](const Event& event) { reporter_.report(event); },
                         .on_alarm =
                             [this](const AlarmEvent& event) {
                               if (is_observed_) report_->note(event);
                               reporter_.report(event);
                             },
                         .on_verdict =
                             [this](const Verdict& verdict) {
                               if (is_observed_) report_->note(verdict);
                               reporter_.report(verdict);
                             }});
  }

  Exit run(Wall::time_point start) {
    try {
      return check_all(start);
    } catch (const OutputClosed&) {
      if (report_) throw std::runtime_error("the output was closed before the end, so there is no report");
      return reporter_.exit();
    }
  }

 private:
  /// Once the checker has the report's rules.
  void observe() {
    detail::observe(checker_, [this](RecordView record) { report_->note(record); });
    for (const Alarm& alarm : checker_.alarms()) report_->note({AlarmEvent::Kind::opened, 0, alarm.since(), alarm});
    is_observed_ = true;
    setup_.arguments.can_reload = false;
  }

  Exit check_all(Wall::time_point start) {
    Run run{setup_, reporter_};
    if (report_) observe();
    try {
      const bool finished = run.read();
      write_report(!finished);
      reporter_.finish(!finished, run.has_ended());
      if (setup_.arguments.stats) reporter_.print_stats(checker_.stats(), Wall::now() - start);
      // An interrupt is how a stream ends, but it leaves a file unchecked.
      return !finished && setup_.sources.total_bytes ? Exit::error : reporter_.exit();
    } catch (const Abandoned&) {
      reporter_.abandon();
      return Exit::error;
    } catch (const ReadError&) {
      reporter_.flush();
      write_report(true);
      throw;
    } catch (const std::exception&) {
      reporter_.flush();  // what was found before the failure
      throw;
    }
  }

  void write_report(bool interrupted) {
    const std::unique_ptr<io::Report> report = std::move(report_);
    if (!report) return;
    const io::RunFacts facts{setup_.arguments.rules.path, reporter_.of_this_run(checker_.stats()), interrupted,
                             reporter_.shown_refusals()};
    if (!(report_file_ << report->page(facts, checker_.alarms(), checker_.clock()) << std::flush))
      fail_to_write_report(*setup_.arguments.report);
  }

  Setup setup_;
  Checker& checker_ = setup_.checker;
  std::ofstream report_file_;
  std::unique_ptr<io::Report> report_ = open_report(setup_, report_file_);
  Reporter reporter_{setup_};
  bool is_observed_ = false;
};

}  // namespace

Exit check(const CheckArguments& arguments) {
  const Wall::time_point start = Wall::now();
  return Check{arguments}.run(start);
}

Exit why(const WhyArguments& arguments) {
  Setup setup{arguments.run, Setup::Purpose::check};
  setup.arguments.can_reload = false;
  Checker& checker = setup.checker;
  detail::Inquiry inquiry{setup.edition.rules, arguments.constraint, arguments.id,
                          [files = setup.sources.names()](RecordView record) { return io::place_of(record, files); }};
  checker = inquiry.checker(detail::options_of(checker));
  checker.deliver_to({.on_event = [&inquiry](const Event& event) { inquiry.note(event); },
                      .on_alarm = [](const AlarmEvent&) {},
                      .on_verdict = [&inquiry](const Verdict& verdict) { inquiry.note(verdict); }});
  Reporter reporter{setup};
  try {
    if (!Run{setup, reporter}.read()) throw Abandoned{};
  } catch (const Abandoned&) {
    throw std::runtime_error("interrupted, so there is no answer");
  }
  reporter.note_troubles(checker.stats());
  if (!inquiry.found()) {
    throw std::runtime_error(detail::printable(fmt::format(
        "no record with the id {} was accepted; without an @id, an id is a record's position from 1{}",
        io::excerpt(arguments.id), reporter.shown_refusals().empty() ? "" : ", and it may be among those refused")));
  }
  write_results(inquiry.answer());
  return inquiry.blamed() ? Exit::found : Exit::nothing_found;
}

}  // namespace infuse::cli
