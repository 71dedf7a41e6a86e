#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "cli/console.hpp"
#include "cli/setup.hpp"

namespace infuse::cli {

/// Writes what `infuse check` finds, in the format that was asked for.
class Reporter {
 public:
  Reporter(const Setup& setup, ResultBuffer& out);

  // During a reload, it reports the results of the old and the new rules. Afterwards it keeps only those in force.
  void widen_to(const LoadedRules& loaded);
  void narrow_to(const LoadedRules& loaded, const Checker& checker);

  void report(const Event& event);
  void report(const AlarmEvent& event);
  void report(const Verdict& verdict);
  void report(const Refusal& refusal);

  /// The input has ended for good, so the episodes that are still open get their rows.
  void report_open_episodes(const Checker& checker);

  /// The last lines: the counts of the records and of what was found.
  [[nodiscard]] std::string totals(const Summary& summary, bool interrupted) const;

  /// An alarm that is only for the report does not count, nor does a violation that is not written.
  [[nodiscard]] bool has_findings() const { return raised_ + opened_ + dropped_ + withdrawn_ > 0; }

 private:
  [[nodiscard]] std::string findings(bool interrupted) const;
  [[nodiscard]] std::span<const AlarmInfo> alarms() const { return loaded_.rules.alarms().first(loaded_.shown_alarms); }

  const CheckArguments& arguments_;
  LoadedRules loaded_;
  io::EventWriter writer_;
  ResultBuffer& out_;

  struct Written {
    bool clearings = false;
    std::uint64_t raised = 0;
  };
  std::unordered_map<std::string, Written> written_;      // the constraints whose violations are written
  std::unordered_map<std::string, std::uint64_t> shown_;  // the alarms that are, and how often each has opened
  std::uint64_t opened_ = 0;
  std::uint64_t open_ = 0;
  std::uint64_t standing_ = 0;
  std::uint64_t raised_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t withdrawn_ = 0;
};

}  // namespace infuse::cli
