// When one alarm opens and closes, for each of its keys.
//
// A key is here only while it fails, waits or is open. All keys of an alarm wait equally long, so their timers expire
// in the order in which they were set. A queue for each kind of wait is enough, with no heap.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <map>

#include "alarm/episode.hpp"
#include "base/hash_table.hpp"
#include "ops/link.hpp"
#include "window/delta_log.hpp"
#include "window/timers.hpp"

namespace infuse::alarm {

class AlarmState {
 public:
  using KeyValues = boost::container::small_vector<base::OwnedValue, 1>;

  /// A standing violation, after its place among those raised for its key.
  using Candidate = std::pair<std::uint64_t, ops::LinkEvent>;

  /// What an alarm opens with.
  struct Opening {
    std::string message;
    Violation violation;
  };

  struct Key : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    KeyValues values;
    Time since;
    std::uint64_t raised = 0;
    std::shared_ptr<const detail::Episode> episode;  ///< While it is open.

    /// It has a standing violation, or had one and has been in doubt ever since.
    bool is_failing = false;
    AlarmEvent::Cause ending = AlarmEvent::Cause::recovered;  ///< Why it last stopped failing.

    /// While it waits to open, these are its standing violations.
    std::map<ops::Link, Candidate, decltype(&ops::comes_before)> candidates{ops::comes_before};

    /// While it waits to open and has no standing violation, this describes the last that it had.
    std::unique_ptr<Opening> last_seen;

    /// Of a key that is about to open and has no `last_seen`, or that has just come into doubt.
    [[nodiscard]] const ops::LinkEvent& last_standing() const;

   private:
    friend AlarmState;

    bool touched_ = false;
    bool unsettled_ = false;
    bool is_postponed_ = false;
    AlarmEvent::Cause ending_in_step_ = AlarmEvent::Cause::recovered;
    std::uint64_t standing_ = 0;
    Time due_;
    const ops::LinkEvent* just_raised_ = nullptr;
    std::unique_ptr<Candidate> just_cleared_;
  };

  /// What a alarm state asks of its owner, who knows the rules and gives the events.
  class Listener {
   public:
    /// It must give the key its episode.
    virtual void open(Key& key) = 0;

    /// The key is gone afterwards.
    virtual void close(Key& key) = 0;

    /// It must fill in `last_seen`.
    virtual void remember_last_violation(Key& key) = 0;

    /// If the key may only seem to fail because of our own absence, this is the instant at whose end it may open.
    virtual std::optional<Time> excused_until(const Key& key) = 0;

   protected:
    ~Listener() = default;
  };

  /// Only an alarm that `can_be_excused` is ever postponed.
  AlarmState(const language::Alarm& alarm, bool can_be_excused)
      : wait_(alarm.wait),
        clear_after_(alarm.clear_after),
        closes_at_good_record_(alarm.closes_at_good_record),
        can_be_excused_(can_be_excused) {}

  // These note one event of a step. The event lasts until `end_step`, and `ending` says why a clearing came about.
  void note(const ops::LinkEvent& event, std::span<const Value> key, Time instant, AlarmEvent::Cause ending);
  void note_doubt(bool begins, std::span<const Value> key, AlarmEvent::Cause ending);

  /// Whether a key has been noted since the last step ended.
  [[nodiscard]] bool is_touched() const { return !touched_.empty(); }

  void end_step(Time instant, Listener& listener);
  void end_instant(Time instant, Listener& listener);

  /// A record of this key was judged in the step that has just ended. If nothing spoke against it, the key closes.
  void note_record(std::span<const Value> key, Listener& listener);
  [[nodiscard]] bool awaits_good_records() const { return closes_at_good_record_ && !keys_.empty(); }

  /// Asks again about the keys that were postponed before the clock was set.
  void reconsider_postponed(Time instant, Listener& listener);

  /// The first instant whose end it has to hear of.
  [[nodiscard]] Time next_concern(Time instant) const { return unsettled_.empty() ? first_timer() : instant; }

  /// The first instant at whose end something would open or close.
  [[nodiscard]] Time next_due(Time instant) const;

  /// They are ordered by their values.
  [[nodiscard]] std::vector<const Key*> keys() const;

  /// When its wait to open or to close began, if it has one.
  [[nodiscard]] std::optional<Time> waits_from(const Key& key) const;

  /// Starts that wait, unless the key has it already or the alarm has none. Waits start in the order of their times.
  void wait(Key& key, Time from);

  // A restore or a reload is one step: the keys are put back, then what stands is noted, and the idle keys are
  // forgotten.
  Key& resume(std::span<const Value> values, Time since, std::uint64_t raised);
  Candidate* note_again(const ops::LinkEvent& raising, std::span<const Value> key, Time instant);
  void forget_idle();

 private:
  using Timers = boost::intrusive::list<Key, boost::intrusive::constant_time_size<false>>;

  /// How many bindings of a key are in doubt. It counts also while the key is not failing.
  struct Doubts {
    KeyValues values;
    std::uint64_t count = 0;
  };

  Key& find_or_add(std::span<const Value> values, Time instant);
  void touch(Key& key, AlarmEvent::Cause ending);
  [[nodiscard]] bool is_in_doubt(const Key& key) const;
  void update_failing(Key& key, Listener& listener);
  [[nodiscard]] std::optional<Duration> wait_of(const Key& key) const { return key.episode ? clear_after_ : wait_; }
  [[nodiscard]] Time first_timer() const;
  void announce_changes(Listener& listener);

  std::optional<Duration> wait_;
  std::optional<Duration> clear_after_;
  bool closes_at_good_record_;
  bool can_be_excused_;
  base::HashTable<Key> keys_;
  base::HashTable<Doubts> doubts_;
  Timers waiting_;
  Timers postponed_;
  Timers recovering_;
  std::vector<Key*> touched_;    // These changed in this step.
  std::vector<Key*> unsettled_;  // These changed in this instant, are not open, and have to wait.
  std::vector<Key*> changing_;
};

}  // namespace infuse::alarm
