#pragma once

#include <deque>

#include <infuse/alarm.hpp>

#include "alarm/alarm_state.hpp"
#include "alarm/in_step_readers.hpp"
#include "base/blank_element.hpp"
#include "plan/silence.hpp"
#include "state/state.hpp"

namespace infuse::alarm {

/// Turns the events of the constraints that have alarms, and the passing of time, into the alarms' events. It runs with
/// the delivery, on the calling thread, so no engine knows of it.
class Alarms {
 public:
  using Give = std::function<void(AlarmEvent)>;
  using Events = std::span<const ops::LinkEvent* const>;

  Alarms(const Rules& rules, const plan::Plan& plan, InStepReaders& readers, Give give);

  [[nodiscard]] bool empty() const { return states_.empty(); }
  [[nodiscard]] bool has_alarm_on(std::uint32_t constraint) const { return !by_constraint_[constraint].empty(); }

  /// It is called before any other call about a part.
  void start(const window::LogPart& part) {
    records_ = awaits_records_ ? part.traced : std::span<const window::Delta>{};
  }

  /// Goes through the part's first so many steps, and ends every instant before this one.
  void pass_until(std::size_t steps, Time instant, const window::LogPart& part);

  /// Those of one step, whose instant has been reached. The declared constraints' come first, and then the doubts.
  void take(Events events, const window::LogPart& part);

  /// Whoever was last heard before this absence gets a whole window from its end before an alarm says it is silent.
  /// An alarm whose `for` goes by times of receipt does not open within the absence.
  void excuse(state::Absence absence);

  /// While this is set, all the time before the clock is first set counts as an absence.
  void await_first_clock(bool awaits);

  /// The earliest time at which something would open or close.
  [[nodiscard]] std::optional<Time> next_due() const;

  /// They are ordered by declaration, and then by key.
  [[nodiscard]] std::vector<Alarm> open() const;

  /// Visits the keys that one alarm has anything for.
  void for_each_key(std::uint32_t alarm, const std::function<void(std::span<const Value>)>& visit) const;

  /// The failing keys whose alarms have not opened yet, in the order of `open`.
  [[nodiscard]] std::vector<Alarm> waiting() const;

  // The rest is in alarms_state.cpp.
  void add_to(state::State& state) const;

  /// Puts the keys back. It empties the state's, so that their memory is free for the violations to be found again.
  void resume_keys(state::State& state);

  /// It is called in place of `take`, for a first step that raises all that stands. It opens and closes what the state
  /// does not fit.
  void resume(Events standing, const std::vector<bool>& is_new, const window::LogPart& part);

 private:
  /// Gives one alarm state's events, after so many steps of a part.
  class Announcer final : public AlarmState::Listener {
   public:
    Announcer(Alarms& alarms, std::uint32_t number, std::size_t steps, const window::LogPart& part)
        : alarms_(alarms), number_(number), steps_(steps), part_(part) {}

    void open(AlarmState::Key& key) override;
    void close(AlarmState::Key& key) override;
    void remember_last_violation(AlarmState::Key& key) override;
    std::optional<Time> excused_until(const AlarmState::Key& key) override;

   private:
    void give(const AlarmState::Key& key, AlarmEvent::Kind kind, std::optional<AlarmEvent::Cause> cause);

    Alarms& alarms_;
    std::uint32_t number_;
    std::size_t steps_;
    const window::LogPart& part_;
  };

  /// What `resume_keys` keeps for `resume`, for one alarm.
  struct Resumed {
    bool goes_on = false;
    std::vector<state::KeyState::Rank> ranks;  ///< These two are sorted by their links.
    std::vector<state::KeyState::Reason> reasons;
  };

  void pass_instants_until(Time instant, const window::LogPart& part);
  void end_wait_for_first_clock(const window::LogPart& part);
  [[nodiscard]] std::optional<Time> end_of_present_absence() const;
  void note(const ops::LinkEvent& event, std::uint32_t number);
  void note_record(const base::Element& record, bool has_looked_ahead, std::size_t steps, const window::LogPart& part);
  [[nodiscard]] std::uint32_t declared_constraint(const ops::LinkEvent& event) const;
  [[nodiscard]] AlarmEvent::Cause ending_of(const ops::Link& link, std::uint32_t constraint) const;
  void resume_key(std::uint32_t number, state::KeyState& saved, const state::Contents& contents);
  [[nodiscard]] std::shared_ptr<const detail::Episode> episode_of(std::uint32_t number, const AlarmState::Key& key,
                                                                  AlarmState::Opening opening) const;
  void open(std::uint32_t number, AlarmState::Key& key, AlarmState::Opening opening) const;
  void end_step(std::uint32_t number, std::size_t steps, const window::LogPart& part);
  void bind(const language::Alarm& alarm, const ops::Link& link, expr::Scope& scope) const;
  void read_key(std::uint32_t number, const ops::Link& link);
  std::string message(std::uint32_t number, const ops::Link& link, std::size_t steps);

  Rules rules_;
  const language::Program& program_;
  const plan::Plan& plan_;
  InStepReaders& in_step_readers_;
  Give give_;
  std::deque<AlarmState> states_;
  std::vector<std::optional<plan::Silence>> silences_;  // It is indexed by alarm.
  std::vector<std::vector<std::uint32_t>> by_constraint_;
  base::BlankElement blank_{0};  // It stands for a variable that is not bound.

  Time instant_ = window::no_time;     // the earliest that has not ended
  Time next_concern_ = window::never;  // No alarm state has an earlier one.
  std::vector<state::Absence> absences_;
  bool awaits_first_clock_ = false;
  bool has_given_up_waiting_ = false;
  bool awaits_records_ = false;             // Some alarm closes at a good record.
  std::span<const window::Delta> records_;  // Those of the part that it has not seen yet.
  std::vector<Resumed> resumed_;
  std::vector<std::uint32_t> touched_;
  std::vector<Value> key_;
};

}  // namespace infuse::alarm
