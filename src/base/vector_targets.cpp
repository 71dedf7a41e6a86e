#include "base/vector_targets.hpp"

namespace infuse::base {

VectorTarget widest_vector_target() {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
  if (has_avx2) return has_avx512 ? VectorTarget::avx512 : VectorTarget::avx2;
#endif
  return VectorTarget::baseline;
}

VectorTarget vector_target = widest_vector_target();

}  // namespace infuse::base
