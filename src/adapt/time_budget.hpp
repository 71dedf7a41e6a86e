// Keeps a verification within its time, and tells of its progress. BuDDy's hooks carry no context, so the time budget
// of a thread's present call is found through that thread.
#pragma once

#include <chrono>
#include <string_view>

#include <infuse/adapt.hpp>

namespace infuse::adapt {

struct OutOfTime {
  std::string_view task;
};

class TimeBudget {
 public:
  /// The options must outlive it.
  explicit TimeBudget(const Options& options);
  ~TimeBudget();
  TimeBudget(const TimeBudget&) = delete;
  TimeBudget& operator=(const TimeBudget&) = delete;

  /// Throws OutOfTime, or whatever `Options::on_progress` does. Nothing happens on a thread without a time budget.
  static void check();
  /// `task` is in static storage.
  static void begin(std::string_view task);

 private:
  using Clock = std::chrono::steady_clock;

  const Options& options_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_told_ = start_;
  std::string_view task_ = "reading the rules";
};

}  // namespace infuse::adapt
