#pragma once

#include <cstddef>
#include <exception>
#include <functional>

namespace infuse::base {

/// In a `catch (...)`: whether the thread is being cancelled. That unwinds like an exception, and aborts the process
/// unless it is thrown on.
inline bool thread_is_cancelled() { return !std::current_exception(); }

/// Counts work, and now and then lets the application interrupt it by throwing.
class CancellationPoll {
 public:
  CancellationPoll() = default;
  explicit CancellationPoll(const std::function<void()>& interrupt) : interrupt_(interrupt ? &interrupt : nullptr) {}

  void count(std::size_t tests = 1) {
    tests_ += tests;
    if (tests_ >= tests_between_polls) [[unlikely]]
      poll();
  }

  void poll() {
    tests_ = 0;
    if (interrupt_) (*interrupt_)();
  }

 private:
  static constexpr std::size_t tests_between_polls = 8192;

  const std::function<void()>* interrupt_ = nullptr;
  std::size_t tests_ = 0;
};

}  // namespace infuse::base
