#include "metricore/runtime/simd_level.hpp"

#include <algorithm>
#include <atomic>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace metricore {
namespace {

// By hand, since __builtin_cpu_supports needs a runtime library that some toolchains leave empty.
SimdLevel detect_level() {
#if defined(__x86_64__)
  const auto has_all = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned eax, ebx, ecx, edx, saved_registers;
  constexpr unsigned kFirstLeaf = bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C | bit_MOVBE;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !has_all(ecx, kFirstLeaf) ||
      !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx)) {
    return SimdLevel::baseline;
  }
  // The system must also save the wide registers when it switches threads.
  asm volatile("xgetbv" : "=a"(saved_registers), "=d"(edx) : "c"(0));
  constexpr unsigned kAvxRegisters = 0x06, kAvx512Registers = 0xe6;
  constexpr unsigned kV3 = bit_AVX2 | bit_BMI | bit_BMI2;
  constexpr unsigned kV4 = bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512VL;
  if (has_all(ebx, kV3 | kV4) && has_all(saved_registers, kAvx512Registers))
    return SimdLevel::avx512;
  if (has_all(ebx, kV3) && has_all(saved_registers, kAvxRegisters)) return SimdLevel::avx2;
#endif
  return SimdLevel::baseline;
}

// Asked once, since a virtual machine takes microseconds to answer.
const SimdLevel supported_level = detect_level();
std::atomic<SimdLevel> level_in_use{supported_level};

}  // namespace

SimdLevel supported_simd_level() { return supported_level; }

SimdLevel simd_level() { return level_in_use.load(std::memory_order_relaxed); }

void limit_simd_level(SimdLevel ceiling) {
  level_in_use = std::min(ceiling, supported_simd_level());
}

std::string_view name_of(SimdLevel level) {
  constexpr std::string_view names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(level)];
}

}  // namespace metricore
