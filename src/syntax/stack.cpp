#include "syntax/stack.hpp"

#include <pthread.h>

#include <future>
#include <system_error>

#include "syntax/system.hpp"

namespace infuse::syntax {
namespace {

constexpr std::size_t needed_bytes = std::size_t{2} << 20;

}  // namespace

void with_deep_stack(const std::function<void()>& work) {
  if (has_stack_left(needed_bytes)) return work();

  std::packaged_task<void()> task{work};
  std::future<void> done = task.get_future();
  const auto run = [](void* given) -> void* {
    (*static_cast<decltype(task)*>(given))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 4 * needed_bytes);
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "this thread's stack is too small for rules");

  int cancellable = 0;  // the thread uses this frame, so a cancellation has to wait for it
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
  pthread_join(thread, nullptr);
  pthread_setcancelstate(cancellable, nullptr);
  done.get();
}

}  // namespace infuse::syntax
