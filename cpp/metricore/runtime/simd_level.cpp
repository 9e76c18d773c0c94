#include "metricore/runtime/simd_level.hpp"

#include <algorithm>
#include <atomic>

namespace metricore {
namespace {

std::atomic<SimdLevel> level_in_use{supported_simd_level()};

}  // namespace

SimdLevel supported_simd_level() {
#if defined(__x86_64__)
  __builtin_cpu_init();  // We run during static initialisation, maybe before the runtime's own
                         // call.
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  if (v3) return v4 ? SimdLevel::avx512 : SimdLevel::avx2;
#endif
  return SimdLevel::baseline;
}

SimdLevel simd_level() { return level_in_use.load(std::memory_order_relaxed); }

void limit_simd_level(SimdLevel ceiling) {
  level_in_use = std::min(ceiling, supported_simd_level());
}

std::string_view name_of(SimdLevel level) {
  constexpr std::string_view names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(level)];
}

}  // namespace metricore
