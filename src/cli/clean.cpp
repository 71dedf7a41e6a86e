// The commands `clean` and `flag`, which both write rows as they were read.
#include <algorithm>
#include <set>

#include "cli/clean_totals.hpp"
#include "cli/interrupt.hpp"
#include "cli/run.hpp"

#include <infuse/checker.hpp>

namespace infuse::cli {
namespace {

/// Every record type's checked fields, which give a table of flags its columns.
std::vector<std::string> checked_fields(const Rules& rules) {
  std::vector<std::string> fields;
  for (const RecordInfo& record : rules.records())
    fields.insert(fields.end(), record.checked.begin(), record.checked.end());
  return fields;
}

std::set<std::string> tests_of(const Rules& rules) {
  std::set<std::string> names;
  for (const ConstraintInfo& constraint : rules.constraints()) {
    if (rules.tested_record(constraint.name) != nullptr) names.insert(constraint.name);
  }
  return names;
}

/// The rejects give the reason for each failed value, which only its violation has.
CheckArguments run_arguments(const CleanArguments& arguments) {
  CheckArguments run = arguments.run;
  run.options.all_violations = arguments.rejects.has_value();
  return run;
}

std::optional<std::string> checked_rejects(const CleanArguments& arguments, Setup& setup) {
  if (!arguments.rejects) return std::nullopt;
  setup.files_in_use.add_output(*arguments.rejects, "--rejects");
  require_earlier_output(*arguments.rejects, "--rejects", "file of rejects", RowWriter::is_file_of_rejects);
  return arguments.rejects;
}

class Clean final : Subcommand {
 public:
  explicit Clean(const CleanArguments& arguments)
      : setup_(run_arguments(arguments), arguments.adds_flags ? Setup::Purpose::flag : Setup::Purpose::clean),
        adds_flags_(arguments.adds_flags),
        has_rejects_(arguments.rejects.has_value()),
        rows_({adds_flags_, *setup_.sources.names, checked_rejects(arguments, setup_),
               setup_.sources.inputs.front().front().reading},
              setup_.loaded.rules, earlier()),
        transcriber_(
            std::make_shared<io::Transcriber>(*setup_.sources.names, earlier() ? earlier()->form : std::nullopt)) {
    if (adds_flags_ && checked_fields(setup_.loaded.rules).empty()) {
      throw io::InputError(arguments.run.rules.path, 0,
                           "it has no 'check', so there is nothing to flag; add one such as 'check Reading.temp { "
                           "range: 0 <= value <= 50 }'");
    }
  }

  Exit run() {
    try {
      run_.resume();
      note_where_outputs_start();
      const Summary summary = run_.read(transcriber_);
      rows_.release();
      if (adds_flags_) {
        totals_.tell_flags(summary, setup_.loaded.rules, messages_.console());
      } else {
        totals_.tell_cleaning(summary, rows_.unchecked(), setup_.loaded.rules, messages_.console());
      }
      if (setup_.arguments.stats) messages_.tell(run_.job().checker().stats());
      if (summary.is_cut_short) throw Abandoned{};
      return exit_of(summary.status(has_found(summary)));
    } catch (const Abandoned&) {
      throw std::runtime_error(
          fmt::format("interrupted, so the {} rows are not complete", adds_flags_ ? "flagged" : "clean"));
    } catch (const OutputClosed&) {
      if (has_rejects_)
        throw std::runtime_error("the output was closed before the end, so the rejects are not complete");
      return run_.exit_after_closed_output(has_found(run_.job().summary()));
    }
  }

 private:
  [[nodiscard]] const RowWriter::Backlog* earlier() const {
    return setup_.earlier ? &*setup_.earlier->backlog : nullptr;
  }

  /// A violation that no `resolve` acts on is a finding too, whether or not it has an alarm.
  [[nodiscard]] bool has_found(const Summary& summary) const {
    const auto was_violated = [](const ConstraintStats& own) { return own.raised > 0; };
    return summary.found() || totals_.has_failed_values() ||
           std::ranges::any_of(summary.stats.constraints, was_violated);
  }

  /// If this run is cut off before its first save, the next must still know which rows are this one's.
  void note_where_outputs_start() {
    if (!setup_.arguments.state) return;
    const RowWriter::Backlog backlog = rows_.sync(false);
    if (backlog.kept_until || backlog.rejected_until) run_.job().save();
  }

  void on_event(const Event& event) override {
    if (event.raised() && has_rejects_ && tests_.contains(event.violation.constraint()))
      rows_.note_failure(event.violation);
  }

  void before_reload(const LoadedRules& other) override {
    if (adds_flags_ && checked_fields(other.rules) != checked_fields(setup_.loaded.rules))
      throw UsageError(
          "the rules now check other fields, so the flags would not fit the rows written so far; start a new state");
  }

  void after_reload(const LoadedRules& loaded, const Checker& /*checker*/) override {
    rows_.use_rules(loaded.rules);
    tests_ = tests_of(loaded.rules);
  }

  void on_verdict(const Verdict& verdict) override {
    rows_.note(verdict);
    totals_.note(verdict);
  }

  void on_refusal(const Refusal& refusal) override { rows_.note(refusal); }

  void on_part(StreamPart& part) override {
    if (part.source.pieces.empty()) return;
    if (adds_flags_ && !part.is_resumable && !setup_.arguments.is_live()) rows_.hold_for_input_order();
    rows_.expect(std::exchange(part.source, {}), transcriber_->form());
  }

  void flush() override { rows_.flush(); }
  void add_to(Bookmark& bookmark) override { bookmark.backlog = rows_.sync(run_.is_ending()); }

  Setup setup_;
  bool adds_flags_;
  bool has_rejects_;
  std::set<std::string> tests_ = tests_of(setup_.loaded.rules);
  RowWriter rows_;
  std::shared_ptr<io::Transcriber> transcriber_;
  CleanTotals totals_;
  Messages messages_{setup_};
  ResultBuffer out_{messages_.console(), false};
  Run run_{setup_, *this, messages_, out_};
};

}  // namespace

Exit clean(const CleanArguments& arguments) { return Clean{arguments}.run(); }

}  // namespace infuse::cli
