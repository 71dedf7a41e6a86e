// The commands that read data: `check` and `why`.
#include <filesystem>

#include <infuse/detail/insight.hpp>

#include "cli/interrupt.hpp"
#include "cli/report.hpp"
#include "cli/run.hpp"
#include "io/text.hpp"

namespace infuse::cli {
namespace {

/// Episodes need an alarm on every constraint, so where the user gives no key they go by constraint.
Rules with_added_alarms(const Rules& rules, const CheckArguments& arguments) {
  if (!arguments.by && !arguments.report && arguments.format != io::OutputFormat::csv) {
    if (arguments.clear_after) throw UsageError("--clear-after goes with --by, --report or --format csv");
    return rules;
  }
  try {
    return rules.with_alarms_by(arguments.by.value_or(""), arguments.clear_after.value_or(std::chrono::minutes{1}));
  } catch (const UsageError& error) {
    throw UsageError(std::string{"--by: "} + error.what());
  }
}

std::unique_ptr<Report> open_report(const CheckArguments& arguments, const Sources& sources, const Rules& rules) {
  if (!arguments.report) return nullptr;
  require_no_input(*arguments.report, "--report", arguments, sources);
  if (std::filesystem::exists(*arguments.report) &&
      io::is_one_of(std::filesystem::path{*arguments.report}.extension().string(),
                    {".csv", ".tsv", ".jsonl", ".rules"}))
    throw io::InputError(*arguments.report, 0, "--report would overwrite this input; name a file such as report.html");
  return std::make_unique<Report>(*arguments.report, rules, sources.names());
}

class Check {
 public:
  Check(const CheckArguments& arguments, const Rules& declared)
      : arguments_(arguments),
        rules_(with_added_alarms(declared, arguments)),
        shown_alarms_((arguments.by || arguments.format == io::OutputFormat::csv ? rules_ : declared).alarms().size()),
        sources_(arguments, rules_),
        checker_(make_checker()),
        report_(open_report(arguments, sources_, rules_)),
        reporter_(arguments, sources_, rules_, shown_alarms_) {
    checker_.deliver_to({.on_event = [this](const Event& event) { reporter_.report(event); },
                         .on_alarm =
                             [this](const AlarmEvent& event) {
                               if (report_) report_->note(event);
                               reporter_.report(event);
                             },
                         .on_verdict =
                             [this](const Verdict& verdict) {
                               if (report_) report_->note(verdict);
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
  Checker make_checker() {
    Options options = interruptible(arguments_.options);
    options.all_violations |= arguments_.format == io::OutputFormat::links || shown_alarms_ < rules_.alarms().size();
    if (!arguments_.report) return Checker{rules_, options};
    return detail::observed(rules_, options, [this](RecordView record) { report_->note(record); });
  }

  Exit check_all(Wall::time_point start) {
    try {
      const bool finished = Run{arguments_, sources_, checker_, reporter_}.read();
      write_report(!finished);
      reporter_.finish(checker_.stats(), checker_.alarms(), !finished);
      if (arguments_.stats) reporter_.print_stats(checker_.stats(), Wall::now() - start);
      // An interrupt is how a stream ends, but it leaves a file unchecked.
      return !finished && sources_.total_bytes ? Exit::error : reporter_.exit();
    } catch (const Abandoned&) {
      reporter_.abandon();
      return Exit::error;
    } catch (const io::InputError&) {
      reporter_.flush();
      write_report(true);
      throw;
    } catch (const std::exception&) {
      reporter_.flush();  // what was found before the failure
      throw;
    }
  }

  void write_report(bool interrupted) {
    if (const std::unique_ptr<Report> report = std::move(report_))
      report->write(
          {arguments_.rules.path, reporter_.completed(checker_.stats()), interrupted, reporter_.shown_refusals()},
          checker_.alarms(), checker_.clock());
  }

  const CheckArguments& arguments_;
  Rules rules_;
  std::size_t shown_alarms_;
  Sources sources_;
  Checker checker_;
  std::unique_ptr<Report> report_;
  Reporter reporter_;
};

}  // namespace

Exit check(const CheckArguments& arguments) {
  const Wall::time_point start = Wall::now();
  return Check{arguments, runnable_rules(arguments.rules)}.run(start);
}

Exit why(const WhyArguments& arguments) {
  const Rules rules = runnable_rules(arguments.run.rules);
  const Sources sources{arguments.run, rules};
  detail::Inquiry inquiry{rules, arguments.constraint, arguments.id,
                          [files = sources.names()](RecordView record) { return io::place_of(record, files); }};
  Checker checker = inquiry.checker(interruptible(arguments.run.options));
  checker.deliver_to({.on_event = [&inquiry](const Event& event) { inquiry.note(event); },
                      .on_alarm = [](const AlarmEvent&) {},
                      .on_verdict = [&inquiry](const Verdict& verdict) { inquiry.note(verdict); }});
  Reporter reporter{arguments.run, sources, rules, 0};
  try {
    if (!Run{arguments.run, sources, checker, reporter}.read()) throw Abandoned{};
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
