#pragma once

#include <infuse/checker.hpp>
#include <infuse/summary.hpp>

namespace infuse::job {

/// Of the records that came too late for this checker, since it was made or restored.
TooLate too_late_of(const Checker& checker);

/// Makes the summary of one run from a checker's counts, which also cover earlier runs, and from what a job tells it.
class Tally {
 public:
  explicit Tally(const Checker& checker) : earlier_(checker.stats()) {}

  void note(const AlarmEvent& event) { alarms_ += event.opened() ? 1 : 0; }
  void note(const Refusal& refusal) { refused_values_ += refusal.reason == Refusal::Reason::bad_value ? 1 : 0; }
  void note_loaded(std::uint64_t elements) { loaded_ += elements; }
  void note_reordering() { was_reordered_ = true; }

  /// A checker forgets the counts of a constraint that a reload removes.
  void note_reload(const Summary& before, const Rules& old_rules, const Rules& new_rules);

  /// Until the input `has_ended` for good, nothing is pending: it is kept.
  [[nodiscard]] Summary summary(const Checker& checker, bool has_ended) const;

 private:
  [[nodiscard]] Stats of_this_run(Stats stats) const;

  Stats earlier_;
  std::uint64_t alarms_ = 0;
  std::uint64_t violations_of_removed_ = 0;
  std::uint64_t refused_values_ = 0;
  std::uint64_t loaded_ = 0;
  bool was_reordered_ = false;
};

}  // namespace infuse::job
