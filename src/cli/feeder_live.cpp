// Merging sources that are live, where a quiet one must not hold up the others.
//
// A reader cannot be left halfway through a row, so each waits for its input on a thread of its own. They take turns
// under one lock, which a reader gives up only while it waits, so nothing else here is ever shared.
#include <algorithm>
#include <condition_variable>
#include <future>

#include "cli/feeder.hpp"
#include "cli/interrupt.hpp"

namespace infuse::cli {
namespace {

using Wall = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// For this long a source that has just given a record is waited for, so that backlogs are merged by time.
constexpr Wall::duration patience = 100ms;
constexpr Wall::duration between_deliveries = 20ms;

struct Progress {
  enum class Phase : std::uint8_t { reading, ready, ended };

  Phase phase = Phase::reading;
  Wall::time_point since = Wall::now();
};

}  // namespace

void Feeder::merge_live() {
  using Phase = Progress::Phase;
  std::vector<Progress> progress(streams_.size());
  std::condition_variable changed;
  std::exception_ptr failure;
  bool closed = false;
  const auto read_all = [&](std::size_t number) {
    std::unique_lock lock{turn_};
    try {
      while (!closed && advance(streams_[number])) {
        progress[number].phase = Phase::ready;
        changed.notify_all();
        changed.wait(lock, [&] { return closed || progress[number].phase == Phase::reading; });
      }
    } catch (...) {
      if (!failure) failure = std::current_exception();
      stop_reading();  // the others give what they have read, and then stop too
    }
    progress[number].phase = Phase::ended;
    changed.notify_all();
  };
  const auto count = [&](Phase phase) {
    return static_cast<std::size_t>(std::ranges::count(progress, phase, &Progress::phase));
  };

  std::vector<std::future<void>> readers;  // which are joined once the lock is free
  std::unique_lock lock{turn_};
  try {
    readers.reserve(streams_.size());
    for (std::size_t number = 0; number < streams_.size(); ++number)
      readers.push_back(std::async(std::launch::async, read_all, number));
    for (Wall::time_point next_delivery; count(Phase::ended) < progress.size();) {
      for (const Progress& own : progress)
        changed.wait_until(lock, own.since + patience, [&] { return own.phase != Phase::reading; });
      const auto rank = [&](const Progress& own) {
        return own.phase == Phase::ready ? merge_time(streams_[static_cast<std::size_t>(&own - progress.data())].entry)
                                         : Time::max();
      };
      if (const auto first = std::ranges::min_element(progress, {}, rank); first->phase == Phase::ready) {
        take(streams_[static_cast<std::size_t>(first - progress.begin())]);
        *first = {};
        changed.notify_all();
        if (Wall::now() >= next_delivery) deliver(), next_delivery = Wall::now() + between_deliveries;
        continue;
      }
      deliver();
      changed.wait_for(lock, when_quiet_().value_or(1s),
                       [&] { return count(Phase::ready) > 0 || count(Phase::reading) == 0; });
    }
    if (failure) std::rethrow_exception(failure);
  } catch (...) {
    closed = true;
    stop_reading();
    changed.notify_all();
    throw;
  }
}

}  // namespace infuse::cli
