#include "cli/interrupt.hpp"

#include <atomic>
#include <chrono>
#include <csignal>

namespace infuse::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds grace{300};

std::atomic<Clock::time_point> first_interrupt = Clock::time_point::max();
std::atomic<Clock::time_point> deadline = Clock::time_point::max();
std::atomic<bool> is_interrupted = false;
std::atomic<bool> has_hung_up = false;

/// One interrupt can come twice, as `timeout` signals its child and then its whole group.
void on_interrupt(int signal) {
  constexpr std::chrono::milliseconds echo{100};
  Clock::time_point first = Clock::time_point::max();
  if (first_interrupt.compare_exchange_strong(first, Clock::now())) {
    deadline = Clock::now() + grace;
    is_interrupted = true;
  } else if (Clock::now() >= first + echo) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void stop_on_interrupt() {
  struct sigaction action {};
  action.sa_handler = on_interrupt;
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);
  }
}

void catch_hangups() {
  struct sigaction action {};
  action.sa_handler = [](int) { has_hung_up = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGHUP, &action, nullptr);
}

bool take_hangup() { return has_hung_up.exchange(false); }

bool take_interrupt() {
  if (!is_interrupted.exchange(false)) return false;
  deadline = Clock::now() + grace;
  return true;
}

void abandon_if_overdue() {
  const Clock::time_point due = deadline;
  if (due != Clock::time_point::max() && Clock::now() >= due) throw Abandoned{};
}

}  // namespace infuse::cli
