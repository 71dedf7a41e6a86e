#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/console.hpp"
#include "cli/feeder.hpp"

namespace infuse::cli {

/// Tells the user what a run finds: events on standard output, and refusals on standard error.
class Reporter {
 public:
  /// Only the first `shown_alarms` of the rules take the place of violations; the rest are for the report.
  Reporter(const CheckArguments& arguments, const Sources& sources, const Rules& rules, std::size_t shown_alarms);

  /// It is written with the outcome of its call, or sooner if there are many.
  void report(const Event& event);
  void report(const AlarmEvent& event);
  void report(const Verdict& verdict);
  void report(const Outcome& outcome, const Parcel& parcel);
  void report(const Outcome& outcome, std::span<const Rejected> rejected = {});

  /// Says how many refusals were not shown, and sums up where the format or an interruption calls for it.
  void finish(const Stats& stats, std::span<const Alarm> open, bool interrupted);

  /// All of that but the sum.
  void note_troubles(const Stats& stats);

  /// Sums up a run whose checker was stopped halfway through a call.
  void abandon();

  void flush();
  [[nodiscard]] Console& console() { return console_; }
  void print_stats(const Stats& stats, std::chrono::duration<double> elapsed);

  /// With the records that the readers refused.
  [[nodiscard]] Stats completed(Stats stats) const;
  [[nodiscard]] const std::vector<std::string>& shown_refusals() const { return shown_refusals_; }

  [[nodiscard]] Exit exit() const {
    return refused_ > 0 ? Exit::error : has_findings() ? Exit::found : Exit::nothing_found;
  }

 private:
  void refuse(io::Place place, const std::string& cause, std::string_view message);
  void sum_up(std::uint64_t records, std::uint64_t missed, bool interrupted);
  [[nodiscard]] std::string findings(bool interrupted) const;
  [[nodiscard]] bool has_findings() const { return raised_ + opened_ + dropped_ + withdrawn_ > 0; }
  [[nodiscard]] bool shows(const Alarm& alarm) const { return &alarm.info() < std::to_address(alarms_.end()); }

  io::EventWriter writer_;
  std::optional<std::uint64_t> total_bytes_;
  Console console_;
  std::string pending_;
  std::map<std::pair<std::size_t, std::string>, std::uint64_t> refusals_;  // by file and cause
  std::span<const ConstraintInfo> constraints_;
  std::span<const AlarmInfo> alarms_;
  std::vector<std::string> shown_refusals_;

  struct Written {
    bool clearings = false;
    std::uint64_t raised = 0;
  };
  std::unordered_map<const std::string*, Written> written_;  // by name, the constraints whose violations are written
  std::vector<std::uint64_t> opened_by_alarm_;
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
