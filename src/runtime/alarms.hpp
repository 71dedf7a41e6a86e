#pragma once

#include <deque>

#include <infuse/alarm.hpp>

#include "runtime/followers.hpp"
#include "runtime/state.hpp"
#include "runtime/watch.hpp"

namespace infuse::runtime {

/// Turns the events of the constraints that have alarms, and the passing of time, into the alarms' events. It runs with
/// the delivery, on the calling thread, so no engine knows of it.
class Alarms {
 public:
  using Give = std::function<void(AlarmEvent)>;

  Alarms(const Rules& rules, const plan::Plan& plan, Followers& followers, Give give);

  [[nodiscard]] bool empty() const { return watches_.empty(); }
  [[nodiscard]] bool watches(std::uint32_t constraint) const { return !by_constraint_[constraint].empty(); }

  /// Ends every instant before this one, which is no later than the part's end.
  void pass_until(Time instant, const store::Part& part);

  /// Those of one step, whose instant has been reached.
  void take(std::span<const ops::LinkEvent* const> events, const store::Part& part);

  /// The earliest time at which something would open or close.
  [[nodiscard]] std::optional<Time> next_due() const;

  /// By declaration, and then by key.
  [[nodiscard]] std::vector<Alarm> open() const;

  void add_to(State& state) const;

  /// In place of `take`, for a first step that raises all that stands. It opens and closes what the state does not fit.
  void resume(const State& state, std::span<const ops::LinkEvent> standing, const std::vector<bool>& is_new,
              const store::Part& part);

 private:
  using Places = std::map<ops::Link, Watch::Candidate, decltype(&ops::comes_before)>;

  Places resume_keys(std::uint32_t number, std::span<const KeyState> keys, const store::Contents& contents);
  void open(std::uint32_t number, Watch::Key& key, std::string message, const ops::LinkEvent& cause) const;
  void end_step(std::uint32_t number, std::size_t steps, const store::Part& part);
  void bind(const language::Alarm& alarm, const ops::Link& link, expr::Scope& scope) const;
  void read_key(std::uint32_t number, const ops::Link& link);
  void announce(std::uint32_t number, Watch::Key& key, bool opens, std::size_t steps, const store::Part& part);
  std::string message(std::uint32_t number, const ops::Link& link, std::size_t steps);

  Rules rules_;
  const language::Program& program_;
  const plan::Plan& plan_;
  Followers& followers_;
  Give give_;
  std::deque<Watch> watches_;
  std::vector<std::vector<std::uint32_t>> by_constraint_;
  std::vector<std::uint64_t> blank_;  // an element whose every value is missing, for a variable that is not bound

  Time instant_ = store::no_time;     // the earliest that has not ended
  Time next_concern_ = store::never;  // no watch has an earlier one
  std::vector<std::uint32_t> touched_;
  std::vector<Value> key_;
};

}  // namespace infuse::runtime
