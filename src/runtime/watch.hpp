// When one alarm opens and closes, for each of its keys.
//
// A key is here only while it fails, waits or is open. Every wait of one kind is as long as every other, so they end in
// the order that they began, and two lists are all the timers that it needs.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <map>

#include "base/hash_table.hpp"
#include "ops/link.hpp"
#include "runtime/episode.hpp"
#include "store/log.hpp"
#include "store/timers.hpp"

namespace infuse::runtime {

class Watch {
 public:
  /// A standing violation, after its place among those raised for its key.
  using Candidate = std::pair<std::uint64_t, ops::LinkEvent>;

  struct Key : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    boost::container::small_vector<base::OwnedValue, 1> values;
    Time since;
    std::uint64_t raised = 0;
    std::shared_ptr<const Episode> episode;  ///< While it is open.

    /// With `for`, until it opens.
    std::map<ops::Link, Candidate, decltype(&ops::comes_before)> candidates{ops::comes_before};

    /// Of a key that is about to open.
    [[nodiscard]] const ops::LinkEvent& last_standing() const;

   private:
    friend Watch;

    std::uint64_t standing_ = 0;
    Time due_;
    bool touched_ = false;
    bool unsettled_ = false;
    const ops::LinkEvent* just_raised_ = nullptr;
  };

  /// Is told of a key that opens, and must give it its episode; or of one that closes, and is then gone.
  using Announce = std::function<void(Key& key, bool opens)>;

  explicit Watch(const language::Alarm& alarm) : wait_(alarm.wait), clear_after_(alarm.clear_after) {}

  /// The event lasts until `end_step`. Returns whether it is the first of its step here.
  bool note(const ops::LinkEvent& event, std::span<const Value> key, Time instant);

  void end_step(Time instant, const Announce& announce);
  void end_instant(Time instant, const Announce& announce);

  /// The first instant whose end it has to hear of.
  [[nodiscard]] Time next_concern(Time instant) const { return unsettled_.empty() ? first_timer() : instant; }

  /// The first instant at whose end something would open or close.
  [[nodiscard]] Time next_due(Time instant) const;

  /// In order.
  [[nodiscard]] std::vector<const Key*> keys() const;

  /// When its wait to open or to close began, if it has one.
  [[nodiscard]] std::optional<Time> waits_from(const Key& key) const;

  /// Starts that wait, unless the key has it already or the alarm has none. Waits start in the order of their times.
  void wait(Key& key, Time from);

  // A restore or a reload is one step: the keys are put back, then what stands is noted, and the idle keys are
  // forgotten.
  Key& resume(std::span<const Value> values, Time since, std::uint64_t raised);
  void note_again(const ops::LinkEvent& raising, std::span<const Value> key, Time instant, const Candidate* earlier);
  void forget_idle();

 private:
  using Timers = boost::intrusive::list<Key, boost::intrusive::constant_time_size<false>>;

  Key& find_or_add(std::span<const Value> values, Time instant);
  [[nodiscard]] std::optional<Duration> wait_of(const Key& key) const { return key.episode ? clear_after_ : wait_; }
  [[nodiscard]] Time first_timer() const;
  void announce_changes(const Announce& announce);

  std::optional<Duration> wait_;
  std::optional<Duration> clear_after_;
  base::HashTable<Key> keys_;
  Timers waiting_;
  Timers recovering_;
  std::vector<Key*> touched_;    // in this step
  std::vector<Key*> unsettled_;  // in this instant, of those that are not open and have `for`
  std::vector<Key*> changing_;
};

}  // namespace infuse::runtime
