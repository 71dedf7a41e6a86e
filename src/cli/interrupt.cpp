#include "cli/interrupt.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>

namespace infuse::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds grace{300};

/// Writing to a pipe is safe in a signal handler, and wakes a `poll` on any thread.
std::array<int, 2> stop_pipe{-1, -1};
std::atomic<Clock::time_point> deadline = Clock::time_point::max();

std::atomic<bool> has_hung_up = false;
std::atomic<bool> stops = false;

/// One interrupt can come twice, as `timeout` signals its child and then its whole group.
void on_interrupt(int signal) {
  constexpr std::chrono::milliseconds echo{100};
  Clock::time_point first = Clock::time_point::max();
  if (deadline.compare_exchange_strong(first, Clock::now() + grace)) return stop_reading();
  if (Clock::now() < first - grace + echo) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void stop_on_interrupt() {
  if (pipe(stop_pipe.data()) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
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

void stop_reading() {
  const int interrupted_errno = errno;
  stops = true;
  [[maybe_unused]] const ssize_t written = write(stop_pipe[1], "", 1);
  errno = interrupted_errno;
}

bool is_stopping() { return stops; }

int stop_descriptor() { return stop_pipe[0]; }

void abandon_if_overdue() {
  const Clock::time_point due = deadline;
  if (due != Clock::time_point::max() && Clock::now() >= due) throw Abandoned{};
}

}  // namespace infuse::cli
