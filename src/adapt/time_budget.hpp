// Keeps a verification within its time, and tells of its progress. BuDDy's hooks carry no context, so the pulse of a
// thread's present call is found through that thread.
#pragma once

#include <chrono>
#include <string_view>

#include <infuse/adapt.hpp>

namespace infuse::adapt {

struct OutOfTime {
  std::string_view task;
};

class Pulse {
 public:
  /// The options must outlive it.
  explicit Pulse(const Options& options);
  ~Pulse();
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;

  /// Throws OutOfTime, or whatever `Options::on_progress` does. Nothing happens on a thread without a pulse.
  static void beat();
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
