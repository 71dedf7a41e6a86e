#include <pthread.h>

#include <cstdint>

#include "syntax/system.hpp"

namespace infuse::syntax {
namespace {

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

bool has_stack_left(std::size_t bytes) {
  thread_local const std::uintptr_t floor = stack_floor();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - floor >= bytes;
}

}  // namespace infuse::syntax
