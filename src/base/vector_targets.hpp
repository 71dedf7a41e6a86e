// A library must run on the oldest processor of its kind, so by default it has only narrow vector instructions. The
// loops over columns are compiled for the wider ones too, and the processor's widest is picked when they run.
#pragma once

#include <cstdint>

namespace infuse::base {

enum class VectorTarget : std::uint8_t { baseline, avx2, avx512 };

[[nodiscard]] VectorTarget widest_vector_target();

/// It starts as the widest. Only tests change it, and only while no checker is at work.
extern VectorTarget vector_target;

template <typename Loop>
[[gnu::flatten]] void run_on_baseline(const Loop& loop) {
  loop();
}

#ifdef __x86_64__
template <typename Loop>
[[gnu::flatten, gnu::target("avx2,bmi,bmi2,popcnt")]] void run_on_avx2(const Loop& loop) {
  loop();
}

template <typename Loop>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,popcnt")]] void run_on_avx512(
    const Loop& loop) {
  loop();
}
#endif

/// Calls `loop()`, in the form that was compiled for `vector_target`.
template <typename Loop>
void run_vectorized(const Loop& loop) {
#ifdef __x86_64__
  if (vector_target == VectorTarget::avx512) return run_on_avx512(loop);
  if (vector_target == VectorTarget::avx2) return run_on_avx2(loop);
#endif
  run_on_baseline(loop);
}

}  // namespace infuse::base
