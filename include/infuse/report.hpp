// One page of HTML about a run, as the command's `--report` writes it. Link with `infuse::write`.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <infuse/checker.hpp>
#include <infuse/summary.hpp>

namespace infuse {

struct ReportOptions {
  std::string rules_name = {};           ///< What the page calls the rules.
  std::vector<std::string> inputs = {};  ///< The names of the files or feeds that were checked.
  Summary::Wording wording = {};         ///< Its `place` says where a record came from.
};

/// Gathers the episodes of a checker's alarms and the values that they read, within bounded memory. A constraint is in
/// the report only if it has an alarm, which `Rules::with_alarms_by` can give it. The plots show the flags of checks
/// only with `Options::all_verdicts`.
class INFUSE_API Report {
 public:
  /// From now on it observes the checker's records, until that is reloaded. The alarms that are open count too.
  explicit Report(Checker& checker, ReportOptions options = {});

  // Each result of these three kinds must be given to it, in the order in which they come.
  void note(const AlarmEvent& event);
  void note(const Verdict& verdict);
  void note(const Refusal& refusal);
  void note(const Outcome& outcome);

  /// Ends the report, so it can be called only once. The summary is a job's, or else `{.stats = checker.stats()}`.
  [[nodiscard]] std::string page(const Checker& checker, const Summary& summary, bool was_interrupted = false);

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace infuse
