// Gives each record its verdict, and drops the records that a `resolve` blames.
//
// A drop changes what the next step holds, so the resolved constraints cannot be checked later with the others. The
// timeline calls the resolver after each step, and it checks them there and then. Their events and the verdicts wait in
// `PendingResults` until the other operators have checked that part of the log too.
#pragma once

#include <queue>

#include "ops/operator.hpp"
#include "resolve/pending_results.hpp"
#include "resolve/victim_picker.hpp"
#include "window/fed_contexts.hpp"

namespace infuse::resolve {

class Resolver {
 public:
  struct Settings {
    bool notes_passes;          ///< The verdicts of the records that pass are delivered too.
    std::size_t enough_events;  ///< A part of the log should end once so many events are pending.
  };

  /// The operators are those of the resolved constraints, in the order of their subscriptions.
  Resolver(const Rules& rules, const plan::ElementLayouts& layouts,
           std::span<const std::unique_ptr<ops::Operator>> operators, window::DeltaWriter& writer,
           window::FedContexts& fed, Settings settings);

  // The timeline makes these three calls for each record that it accepts, in this order.

  /// The record is about to enter its windows.
  void await_verdict(base::Element* element);

  /// Gives the record its verdict, unless a `hold` delays that. Returns whether it has passed.
  bool passes_at_once(base::Element& element, const plan::ElementLayout& layout);

  /// Starts the record's hold, if it has one.
  void end_push(base::Element* element, const plan::ElementLayout& layout);

  /// Checks the step that has just ended, and drops the victims, each group in a step of its own.
  void resolve();

  /// Only checks the step that has just ended. A restore must find what stands before anything is dropped.
  void check_step();

  /// Moves the clock, and stops wherever a hold ends or a window changes. `mover` is the record that brought the time.
  void advance(Time time, const base::Element* mover);

  /// Drops a live element on the application's word.
  void drop(const base::Element& element);

  /// Gives all the held records their verdicts now.
  void settle();

  /// When the first hold will have ended.
  [[nodiscard]] std::optional<Time> next_due() const;

  /// How many records have no verdict yet.
  [[nodiscard]] std::uint64_t undecided() const { return undecided_; }

  [[nodiscard]] std::size_t verdicts_in_part() const { return open_.verdicts.size(); }

  /// Whether the part of the log should end.
  [[nodiscard]] bool is_full() const { return open_.events.size() >= settings_.enough_events || has_failed_; }

  /// The results of the part that has been written. They stay as they are until the next call.
  PendingResults& seal();

  // These save and restore the holds and the disputes.
  void add_to(state::State& state) const;
  void resume_hold(base::Element* element, Time due);
  void resume_disputes(const state::State& state) { picker_.resume(state); }

 private:
  struct Hold {
    base::TimeAndArrival due;
    base::Element* element;

    /// A priority queue gives its greatest first, and the earliest is wanted.
    bool operator<(const Hold& other) const { return due > other.due; }
  };

  [[nodiscard]] const plan::ElementLayout& layout_of(const base::Element& element) const {
    return layouts_.types[static_cast<std::size_t>(element.record - records_.data())];
  }

  void end_step();
  void take_out(const Victims& victims);
  bool decide(base::Element& element);
  void end_hold(base::Element* element);
  void note_verdict(Verdict::Kind kind, const base::Element& element, const std::optional<Violation>& cause);

  std::span<const RecordInfo> records_;
  const plan::ElementLayouts& layouts_;
  std::span<const std::unique_ptr<ops::Operator>> operators_;
  window::DeltaWriter& writer_;
  window::FedContexts& fed_;
  Settings settings_;

  VictimPicker picker_;
  std::priority_queue<Hold> holds_;
  std::uint64_t undecided_ = 0;
  bool has_started_ = false;
  bool has_failed_ = false;
  PendingResults open_;
  PendingResults sealed_;
};

}  // namespace infuse::resolve
