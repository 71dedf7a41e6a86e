#include "syntax/stack.hpp"

#include <pthread.h>

#include <cstdint>
#include <future>
#include <system_error>

namespace infuse::syntax {
namespace {

constexpr std::size_t needed_bytes = std::size_t{2} << 20;

std::uintptr_t stack_floor() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* floor = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &floor, &size);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(floor);
}

}  // namespace

void with_deep_stack(const std::function<void()>& work) {
  thread_local const std::uintptr_t floor = stack_floor();
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - floor >= needed_bytes) return work();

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
