// Tells a record whose time is wrong from one that follows a real gap.
//
// A record that would move the clock too far is a suspect, and waits. If a later record goes on from the old time, the
// suspect is refused. If enough records go on from its time, the gap was real.
//
// The first record has no old time to be compared with, and must not wait, so it is believed. If the records after it
// are all far behind it, they are records that are far behind: they wait, and once there are enough of them the clock
// is set back.
//
// This class has the rules and sees only times. The timeline keeps the records that wait.
#pragma once

#include <optional>
#include <span>

#include <infuse/options.hpp>

namespace infuse::window {

/// Two wrong times in a row are still wrong, so it takes this many records to agree on a new time.
constexpr std::size_t records_that_agree = 3;

/// In a live run, a device's clock may be this far ahead of the system's.
constexpr Duration tolerated_lead = std::chrono::minutes{1};

/// What a live run knows of the time, apart from the records.
struct LiveTimes {
  Time running = Time::min();  ///< The time that has come while the input was quiet. Reaching it is no jump.
  std::optional<Time> system;
};

class JumpGuard {
 public:
  /// What it has learnt from the records so far.
  struct History {
    Time first = Time::min();         ///< The time of the record that set the clock.
    std::uint64_t early_records = 0;  ///< It stops counting once they are enough to agree on the time.
    Time gap_end = Time::min();       ///< The time of the record after the last real gap.
    Duration gap{0};
  };

  enum class Verdict : std::uint8_t { believe, wait, refuse };

  /// Without `max_jump` it believes every time. `longest_window` is that of the rules.
  JumpGuard(std::optional<Duration> max_jump, Duration longest_window);

  void set_live_times(const LiveTimes& times) { live_ = times; }
  [[nodiscard]] const LiveTimes& live_times() const { return live_; }

  [[nodiscard]] const History& history() const { return history_; }
  void resume(const History& history) { history_ = history; }

  /// The latest time that is believed at once, when the newest so far is this one.
  [[nodiscard]] Time horizon(Time newest) const;

  /// Whether the records after the first may still show that its time was wrong.
  [[nodiscard]] bool is_starting(Time newest) const;

  /// Whether the record that would set the clock is shown wrong by the times that follow it.
  [[nodiscard]] bool is_stray_start(Time time, std::span<const Time> following) const;

  /// Whether a record is so far behind the first that one of the two times is wrong.
  [[nodiscard]] bool is_far_behind(Time time, Time newest) const;

  /// Whether so many records that are far behind, the last of which has this time, show that the first record was
  /// wrong.
  [[nodiscard]] bool start_was_wrong(std::size_t far_behind, Time last, bool input_has_ended) const;

  /// Judges the earliest of so many suspects, when the others have gone on from its time up to `last`.
  [[nodiscard]] Verdict judge(Time first, Time last, std::size_t suspects, Time newest, bool input_has_ended) const;

  /// For a record that was believed, while `is_starting` or after it was a suspect.
  void note_believed(Time time, Time newest);

  /// The application has set the clock, so no record can show it wrong.
  void trust_clock() { history_.early_records = records_that_agree; }

  /// It words, for a refusal, the limit that a time passed, as in `300d after the newest so far, 2026-...`.
  [[nodiscard]] std::string limit_passed_by(Time time, Time newest) const;

 private:
  [[nodiscard]] Time jump_horizon(Time newest) const;
  [[nodiscard]] bool is_ahead_of_system(Time time) const;

  std::optional<Duration> max_jump_;
  Duration patience_;  // For this long a feed must be ahead of the system's time, with no record that is not.
  LiveTimes live_;
  History history_;
};

}  // namespace infuse::window
