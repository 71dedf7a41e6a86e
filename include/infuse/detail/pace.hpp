// For the command and the service. Like all in `detail`, it may change in any release.
#pragma once

#include <chrono>
#include <functional>

#include <infuse/checker.hpp>

namespace infuse::detail {

inline Time system_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

/// Lets time pass for a checker while its input is quiet.
///
/// Unless it follows the system's time, it runs on at the wall's pace from the newest time that the input has brought.
/// That suits a replay of old data as well as a sensor. It starts afresh from each such time, so once a feed has paused
/// or run slow, the clock stands still until the feed has caught up.
class INFUSE_API Pace {
 public:
  Pace(Checker& checker, bool follows_system);

  /// Time that passed while the input was quiet is no jump, nor is the time that a restored checker was down.
  Outcome apply(const Batch& batch);

  /// Does all that is due by now, and returns how long it is until something next is.
  std::optional<Duration> let_time_pass(const std::function<void(const Outcome&)>& take);

  /// The time that has come, even if nothing was due to move the checker's clock there.
  [[nodiscard]] std::optional<Time> now() const;

  /// How far the last batch was behind the clock, if that had run on without it.
  [[nodiscard]] Duration lag() const { return lag_; }

 private:
  using Wall = std::chrono::steady_clock;

  Checker& checker_;
  bool follows_system_;
  Duration lag_{0};
  std::optional<Time> heard_;
  bool has_heard_ = false;  // until then that is the clock, which may itself have run on
  Wall::time_point heard_at_ = Wall::now();
};

}  // namespace infuse::detail
