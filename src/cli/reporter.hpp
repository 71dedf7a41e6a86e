#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/console.hpp"
#include "cli/feeder.hpp"
#include "cli/setup.hpp"

namespace infuse::cli {

/// Tells the user what a run finds: events on standard output, and refusals on standard error.
class Reporter {
 public:
  explicit Reporter(const Setup& setup);

  /// With the counts of a restored checker, and of what its readers refused.
  void resume(Stats earlier, std::uint64_t rejected);

  // A reload has the events of both its editions, and then one of them goes on.
  void widen_to(const Edition& edition);
  void narrow_to(const Edition& edition, const Checker& checker);

  /// Of the records that stay in the state, unchecked or with no verdict.
  void note_kept(const std::string& state, std::uint64_t records);

  /// It is written with the outcome of its call, or sooner if there are many.
  void report(const Event& event);
  void report(const AlarmEvent& event);
  void report(const Verdict& verdict);
  void report(const Outcome& outcome, const Parcel& parcel);
  void report(const Outcome& outcome, std::span<const Rejected> rejected = {});

  /// Says how many refusals were not shown, and sums up where the format or an interruption calls for it.
  void finish(bool interrupted, bool has_ended);

  /// All of that but the sum.
  void note_troubles(const Stats& all);

  /// Sums up a run whose checker was stopped halfway through a call.
  void abandon();

  void flush();
  [[nodiscard]] Console& console() { return console_; }
  void print_stats(Stats stats, std::chrono::duration<double> elapsed);

  /// With the records that the readers refused, and without those of earlier runs.
  [[nodiscard]] Stats of_this_run(Stats stats) const;
  [[nodiscard]] std::uint64_t rejected() const { return rejected_before_ + rejected_; }
  [[nodiscard]] const std::vector<std::string>& shown_refusals() const { return shown_refusals_; }

  /// A record that was not checked must not pass for a sound one. The troubles have been noted by now.
  [[nodiscard]] Exit exit(bool has_found) const {
    return refused_ > 0 ? Exit::error : has_found ? Exit::found : has_missed_ ? Exit::error : Exit::nothing_found;
  }
  [[nodiscard]] Exit exit() const { return exit(has_findings()); }

 private:
  void refuse(io::Place place, const std::string& cause, std::string_view message);
  void note_leftovers(const Stats& stats);
  void note_disorder(const Stats& stats);
  void sum_up(std::uint64_t records, std::uint64_t missed, bool interrupted);
  [[nodiscard]] std::string findings(bool interrupted) const;
  [[nodiscard]] bool has_findings() const { return raised_ + opened_ + dropped_ + withdrawn_ > 0; }
  [[nodiscard]] std::span<const AlarmInfo> alarms() const {
    return edition_.rules.alarms().first(edition_.shown_alarms);
  }

  const CheckArguments& arguments_;
  const Checker& checker_;
  Edition edition_;
  io::EventWriter writer_;
  std::optional<std::uint64_t> total_bytes_;
  Console console_;
  std::string pending_;
  std::map<std::pair<std::size_t, std::string>, std::uint64_t> refusals_;  // by file and cause
  std::vector<std::string> shown_refusals_;

  struct Written {
    bool clearings = false;
    std::uint64_t raised = 0;
  };
  std::unordered_map<std::string, Written> written_;      // the constraints whose violations are written
  std::unordered_map<std::string, std::uint64_t> shown_;  // the alarms that are, and how often each has opened
  Stats earlier_;
  std::uint64_t rejected_before_ = 0;
  bool has_missed_ = false;
  std::uint64_t opened_ = 0;
  std::uint64_t open_ = 0;
  std::uint64_t standing_ = 0;
  std::uint64_t entries_ = 0;
  std::uint64_t raised_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t withdrawn_ = 0;
  std::uint64_t refused_ = 0;
  std::uint64_t rejected_ = 0;  // by the readers, and so unknown to the checker
};

}  // namespace infuse::cli
