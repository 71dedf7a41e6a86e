// How time passes in a live job.
//
// Time passes only while the job is listening and its input is empty. Whatever has arrived is first judged by its own
// times, so a backlog after a save, a reload or a restart makes no record late and no device silent.
#pragma once

#include <functional>

#include <infuse/checker.hpp>

namespace infuse::job {

/// Both of the wall's clocks, read at one moment.
struct Moment {
  Time system;
  std::chrono::steady_clock::time_point steady;
};

/// After a restart, tells a backlog from a hole in the records, and has the alarms excuse the holes.
class Restart {
 public:
  /// `saved` is the newest time that the checker has seen.
  Restart(Checker& checker, Time saved, const Moment& now);

  /// Before records of these times are checked.
  void note_times(std::span<const Time> times, const Moment& now);

  /// The input was empty at this moment. It returns whether a backlog may still come, so that no time should pass.
  bool awaits_backlog(const Moment& now, bool follows_system);

  /// The next time that the input is empty, no backlog is awaited any more.
  void stop_awaiting_backlog() { backlog_patience_ = Duration::zero(); }

  /// From here on it has nothing more to do.
  [[nodiscard]] bool is_over() const { return is_over_; }

 private:
  void excuse(Time to);

  Checker& checker_;
  Moment started_;
  Time restart_;  // The time of the restart, by the feed's clock.
  Time reached_;  // The newest time of the state and of the backlog so far.
  std::optional<Duration> silence_window_;
  Duration backlog_patience_;
  std::chrono::steady_clock::time_point last_backlog_;
  bool has_heard_ = false;
  bool has_stopped_waiting_ = false;
  bool is_over_ = false;
};

class LiveClock {
 public:
  /// Takes the outcome of each call that this makes of the checker.
  using Take = std::function<void(Outcome)>;

  /// It is made when the job starts to listen. Unless it `follows_system`, time runs on at the wall's pace from the
  /// newest time that the input has brought, which suits a replay of old data as well as a sensor.
  LiveClock(Checker& checker, bool follows_system, const Moment& now, Take take);

  /// It is for a stream that is never quiet before it has given its whole backlog.
  void end_backlog_when_quiet();

  /// `backlog_until` is as in StreamPart.
  void before(const Batch& batch, std::optional<Time> backlog_until, const Moment& now);
  void after(const Moment& now);

  /// The input was empty at this moment. It does all that was due by then, and returns how long it is until more is.
  std::optional<Duration> let_time_pass(const Moment& now);

  /// Under the system's time, moves the clock as far as the newest record that has arrived, but not past the present.
  void reach_newest_record(const Moment& now);

  /// The time that has come, even if nothing was due to move the checker's clock there.
  [[nodiscard]] std::optional<Time> time_at(const Moment& now) const;

  /// Whether it is letting time pass, and not waiting for a backlog.
  [[nodiscard]] bool is_running() const { return quiet_at_.has_value(); }

  /// How far the last batch was behind the clock, if that had run on without it.
  [[nodiscard]] Duration lag() const { return lag_; }

 private:
  void read_times(const Batch& batch);
  void stop_waiting_for_first_record(const Moment& now);

  Checker& checker_;
  bool follows_system_;
  Take take_;
  Moment started_;
  std::optional<Restart> restart_;
  std::vector<Time> times_;  // These are the times of the batch at hand.

  // These are for the system's time.
  std::optional<Time> quiet_at_;  // When the input was last empty, if nothing has arrived since.
  Time newest_record_ = Time::min();
  bool is_in_backlog_ = false;

  // These are for the records' time.
  std::optional<Time> heard_;
  std::chrono::steady_clock::time_point heard_at_;
  bool has_heard_ = false;  // Until then `heard_` is the saved clock, which may itself have run on.
  bool awaits_first_record_ = true;
  Duration lag_{0};
};

}  // namespace infuse::job
