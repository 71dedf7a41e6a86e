// Gives each record its verdict, and drops the records that a `resolve` blames.
//
// Some constraints cannot be checked later with the others. A drop changes what the next step holds, a failed test
// changes what a `passed` context sees, and a constraint that reads `now` says when the next step is due. The timeline
// calls the resolver after each step, and it checks them there and then. Their events and the verdicts wait in
// `PendingResults` until the other operators have checked that part of the log too.
#pragma once

#include <queue>
#include <unordered_map>

#include "ops/operator.hpp"
#include "resolve/in_turn.hpp"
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

  Resolver(const Rules& rules, const plan::Plan& plan, InTurn in_turn, window::DeltaWriter& writer,
           window::FedContexts& fed, Settings settings);

  // The timeline makes these calls for each record that it accepts, in this order.

  /// The record is about to enter its windows.
  void await_verdict(base::Element* element, const plan::ElementLayout& layout);
  /// These two come before and after the step in which a record is judged on the records after it, if it has one.
  static void begin_look_ahead(base::Element& element, const plan::ElementLayout& layout);
  void end_look_ahead(const base::Element& element);

  /// Gives the record its verdict, unless a `hold` delays that. Returns whether it has passed.
  bool passes_at_once(base::Element& element, const plan::ElementLayout& layout);

  /// Starts the record's hold, if it has one.
  void end_push(base::Element* element, const plan::ElementLayout& layout);

  /// Checks the step that has just ended, and drops the victims, each group in a step of its own.
  void resolve();

  /// Only checks the step that has just ended. A restore must find what stands before anything is dropped.
  void check_step();

  /// The clock has moved, and no window has changed. This makes a step if that alone raises or clears a violation.
  void notice_time();

  /// The present instant is about to end, and with it some holds.
  void end_holds();

  /// Drops a live element on the application's word.
  void drop(const base::Element& element);

  /// Gives all the held records their verdicts now.
  void settle();

  /// The instant at whose end the first hold is over.
  [[nodiscard]] std::optional<Time> first_hold() const;

  /// As ClockReader::next_change.
  [[nodiscard]] std::optional<Time> next_change(bool with_calendars) const;

  [[nodiscard]] bool is_looking_ahead(const base::Element& element) const { return looking_ahead_.contains(&element); }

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
  void resume_look_ahead(base::Element* element);
  void resume_causes(const state::State& state);

 private:
  struct Hold {
    base::TimeAndArrival due;
    base::Element* element;

    /// A priority queue gives its greatest first, and the earliest is wanted.
    bool operator<(const Hold& other) const { return due > other.due; }
  };

  [[nodiscard]] const plan::ElementLayout& layout_of(const base::Element& element) const {
    return plan_.layouts.types[static_cast<std::size_t>(element.record - records_.data())];
  }

  void end_step();
  void check_operators(std::uint32_t step);
  void drop_victims();
  void take_out(const Victims& victims);
  bool decide(base::Element& element);
  void end_hold(base::Element* element);
  void note_verdict(Verdict::Kind kind, const base::Element& element, const std::optional<Violation>& cause);

  std::span<const RecordInfo> records_;
  Rules rules_;
  const plan::Plan& plan_;
  InTurn in_turn_;
  window::DeltaWriter& writer_;
  window::FedContexts& fed_;
  Settings settings_;

  VictimPicker picker_;
  std::priority_queue<Hold> holds_;

  // These records wait for the records after them. If one is dropped meanwhile, its verdict waits too, with this cause,
  // so that it has all its flags.
  std::unordered_map<const base::Element*, std::optional<Violation>> looking_ahead_;
  std::uint64_t undecided_ = 0;
  bool has_started_ = false;
  bool has_failed_ = false;
  PendingResults open_;
  PendingResults sealed_;
};

}  // namespace infuse::resolve
