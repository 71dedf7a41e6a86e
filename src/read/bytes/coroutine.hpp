#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace infuse::io {

/// A function that can be left in the middle and gone on with later, as a parser must be when its pipe runs empty. It
/// has a thread for its stack, but runs only while its caller waits, so the two share their data freely.
class Coroutine {
 public:
  /// The body starts with the first `resume`, and throws nothing.
  explicit Coroutine(std::function<void()> body)
      : thread_([this, body = std::move(body)] {
          wait_for(Turn::body);
          body();
          is_finished_ = true;
          give_turn_to(Turn::caller);
        }) {}

  Coroutine(const Coroutine&) = delete;
  Coroutine& operator=(const Coroutine&) = delete;

  /// The body must have been told to finish.
  ~Coroutine() {
    while (!is_finished_) resume();
    thread_.join();
  }

  /// The caller calls it to run the body until it yields or returns.
  void resume() {
    give_turn_to(Turn::body);
    wait_for(Turn::caller);
  }

  /// The body calls it to go back to the caller until the next `resume`.
  void yield() {
    give_turn_to(Turn::caller);
    wait_for(Turn::body);
  }

 private:
  enum class Turn : bool { caller, body };

  void give_turn_to(Turn turn) {
    {
      const std::scoped_lock lock{mutex_};
      turn_ = turn;
    }
    changed_.notify_one();
  }

  void wait_for(Turn turn) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return turn_ == turn; });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Turn turn_ = Turn::caller;
  bool is_finished_ = false;
  std::thread thread_;
};

}  // namespace infuse::io
