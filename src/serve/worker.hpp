// A thread of the server, whose failure ends the run.
#pragma once

#include <chrono>
#include <condition_variable>
#include <future>
#include <thread>

namespace infuse::serve {

class Worker {
 public:
  /// The work must return soon after a stop is requested.
  template <typename Work>
  void start(Work work) {
    std::packaged_task<void(const std::stop_token&)> task{std::move(work)};
    result_ = task.get_future();
    thread_ = std::jthread{std::move(task)};
  }

  /// If the work has ended by an exception, this throws it.
  void rethrow_failure() {
    if (result_.valid() && result_.wait_for(std::chrono::seconds{0}) == std::future_status::ready) result_.get();
  }

  void request_stop() { thread_.request_stop(); }

  void stop() {
    thread_.request_stop();
    if (thread_.joinable()) thread_.join();
  }

 private:
  std::future<void> result_;
  std::jthread thread_;
};

/// Waits longer after each failure to connect, but never so long that a restarted server is missed for long.
class Backoff {
 public:
  void reset() { pause_ = shortest; }

  void wait(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop, pause_, [] { return false; });
    pause_ = std::min(2 * pause_, longest);
  }

 private:
  static constexpr std::chrono::milliseconds shortest{100};
  static constexpr std::chrono::milliseconds longest{2000};

  std::chrono::milliseconds pause_ = shortest;
};

}  // namespace infuse::serve
