#pragma once

#include <span>
#include <vector>

#include <infuse/options.hpp>
#include <infuse/outcome.hpp>

#include "alarm/alarms.hpp"
#include "resolve/pending_results.hpp"
#include "store/refusals.hpp"

namespace infuse::runtime {

inline bool is_malformed(const Refusal& refusal) {
  using enum Refusal::Reason;
  return refusal.reason == bad_field || refusal.reason == bad_value || refusal.reason == bad_message;
}

/// What stood and was open until a reload.
struct Before {
  std::vector<Violation> violations;
  std::vector<Alarm> alarms;  ///< These are only those that the new pipeline does not go on with.
  AlarmEvent::Cause cause = AlarmEvent::Cause::reloaded;  ///< It says why those close.
};

/// The end of the way: it makes the public results, counts them, and gives each to the sink or else to the outcome.
class Delivery {
 public:
  Delivery(const Rules& rules, const plan::Plan& plan, const Options& options, const ops::ExecutionContext& execution,
           const base::Tuning& tuning, alarm::Trace trace);

  [[nodiscard]] const Sink& sink() const { return sink_; }
  [[nodiscard]] const alarm::Trace& trace() const { return in_step_readers_.own_trace(); }
  void set_sink(Sink sink) { sink_ = std::move(sink); }

  /// In place of the first part's events, which raise all that stands. It gives what differs from `before`, and returns
  /// how many of each constraint's violations are new.
  std::vector<std::uint64_t> resume(const window::LogPart& part, alarm::Alarms::Events standing,
                                    const state::State& state, const Before* before);

  /// Around the events of each part, even if it has no steps.
  void start(const window::LogPart& part, resolve::PendingResults* pending,
             std::vector<store::PlacedRefusal> refusals) {
    refusals_ = std::move(refusals);
    refusals_given_ = 0;
    verdicts_given_ = 0;
    in_step_readers_.start(part);
    alarms_.start(part);
    if (pending) verdicts_ = pending->verdicts;
  }
  void finish(const window::LogPart& part);

  /// It takes the events of one step. Throws TooManyViolations, before any is delivered, if they would pass the limit.
  void events(const window::LogPart& part, std::span<const ops::LinkEvent* const> events);

  void errors(std::vector<PredicateError> errors);

  Outcome take_outcome() { return std::exchange(outcome_, {}); }

  [[nodiscard]] alarm::Alarms& alarms() { return alarms_; }
  [[nodiscard]] const alarm::Alarms& alarms() const { return alarms_; }

  /// The first record that was malformed, or else the first refused.
  [[nodiscard]] const std::optional<Refusal>& first_refusal() const { return first_refusal_; }
  [[nodiscard]] const std::vector<ConstraintStats>& counts() const { return counts_; }

  /// The constraint with the most standing violations. There must be one.
  [[nodiscard]] const ConstraintStats& worst() const;
  [[nodiscard]] std::uint64_t standing() const { return standing_; }
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }
  [[nodiscard]] std::uint64_t withdrawn() const { return withdrawn_; }

 private:
  std::vector<bool> give_changes(const window::LogPart& part, alarm::Alarms::Events standing, const Before& before);
  [[nodiscard]] alarm::Alarms::Events without_doubts(alarm::Alarms::Events events) const;
  void give_verdicts_and_refusals(const window::LogPart& part, std::size_t steps);
  void give_refusals(const window::LogPart& part, std::size_t steps);

  Rules rules_;
  bool all_violations_;
  std::size_t max_violations_;
  base::CancellationPoll cancellation_;
  Sink sink_;
  Outcome outcome_;
  std::vector<ConstraintStats> counts_;
  std::uint64_t standing_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t withdrawn_ = 0;
  std::span<resolve::PendingResults::PendingVerdict> verdicts_;  // These are still to come in the part.
  std::vector<store::PlacedRefusal> refusals_;                   // These belong to the part.
  std::size_t refusals_given_ = 0;
  std::size_t verdicts_given_ = 0;
  std::optional<Refusal> first_refusal_;
  alarm::InStepReaders in_step_readers_;
  alarm::Alarms alarms_;
};

}  // namespace infuse::runtime
