// The only file that sees oneTBB. Its library is not built with ThreadSanitizer, so under that this file is compiled
// without instrumentation, and declares the two orderings that a fork and a join give.
#include "base/workers.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>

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

void Workers::for_each(std::size_t count, const std::function<void(std::size_t)>& job,
                       const std::function<void()>& meanwhile) {
  std::atomic<std::size_t> next = 0;
  Ordering fork, join;
  const auto take_jobs = [&] {
    fork.acquire();
    for (std::size_t i = next++; i < count; i = next++) job(i);
    join.release();
  };
  const auto own_share = [&] {
    if (meanwhile) meanwhile();
    take_jobs();
  };
  const std::size_t tasks = count + (meanwhile ? 1 : 0);
  if (!arena_ || tasks < 2) return own_share();
  fork.release();
  arena_->arena.execute([&] {
    // Isolated, so that a thread waiting for its own branches does not take on another constraint meanwhile; and in a
    // context of its own, so that cancelling a task of the application's cannot skip these.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context context{tbb::task_group_context::isolated};
      tbb::task_group helpers{context};
      for (std::size_t helper = 1; helper < std::min(tasks, arena_->threads); ++helper) helpers.run(take_jobs);
      helpers.run_and_wait(own_share);
    });
  });
  join.acquire();
}

}  // namespace infuse::base
