// The only file that sees oneTBB. Its library is not built with ThreadSanitizer, so under that this file is compiled
// without instrumentation, and declares the two orderings that a fork and a join give.
#include "base/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>

#ifdef INFUSE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace infuse::base {
namespace {

/// All before a `release` happens before all after a later `acquire`.
struct Ordering {
#ifdef INFUSE_THREAD_SANITIZER
  void release() { __tsan_release(this); }
  void acquire() { __tsan_acquire(this); }
#else
  void release() {}
  void acquire() {}
#endif
};

}  // namespace

struct Workers::Arena {
  explicit Arena(std::size_t threads) : threads(threads), arena(static_cast<int>(threads)) {}

  std::size_t threads;
  tbb::task_arena arena;
};

Workers::Workers(std::size_t threads) {
  if (threads == 1) return;
  // Asked for more than this, oneTBB prints a warning.
  const std::size_t allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  threads = threads == 0 ? allowed : std::min(threads, allowed);
  if (threads > 1) arena_ = std::make_unique<Arena>(threads);
}

Workers::~Workers() = default;

std::size_t Workers::threads() const { return arena_ ? arena_->threads : 1; }

// The calling thread does its own share outside oneTBB's dispatcher, which would swallow its cancellation and change
// its floating-point mode.
void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& job,
                       const std::function<void()>& meanwhile) {
  std::atomic<std::size_t> next = 0;
  const auto take_jobs = [&] {
    for (std::size_t i = next++; i < count; i = next++) job(i);
  };
  const std::size_t sharers = std::min(count + (meanwhile ? 1 : 0), threads());
  if (sharers < 2) {
    if (meanwhile) meanwhile();
    return take_jobs();
  }

  Ordering fork, join;
  std::fenv_t mode;
  std::fegetenv(&mode);
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto help = [&] {
    fork.acquire();
    std::fenv_t own_mode;
    std::fegetenv(&own_mode);
    std::fesetenv(&mode);
    try {
      take_jobs();
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    std::fesetenv(&own_mode);
    join.release();
  };

  // A context of its own, so that cancelling a task of the application's cannot skip these.
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group helpers{context};
  const auto wait = [&] {
    int cancellable = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
    arena_->arena.execute([&] { helpers.wait(); });
    pthread_setcancelstate(cancellable, nullptr);
    join.acquire();
  };
  try {
    fork.release();
    arena_->arena.execute([&] {
      for (std::size_t helper = 1; helper < sharers; ++helper) helpers.run(help);
    });
    if (meanwhile) meanwhile();
    take_jobs();
  } catch (...) {
    next = count;
    wait();
    throw;
  }
  wait();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace infuse::base
