#pragma once

#include <string_view>

namespace metricore {

enum class SimdLevel { baseline, avx2, avx512 };

/// The highest level that this CPU and its operating system can run.
SimdLevel supported_simd_level();

/// The level whose kernels are in use.
SimdLevel simd_level();

/// Uses `ceiling`, or the supported level if that is lower.
void limit_simd_level(SimdLevel ceiling);

std::string_view name_of(SimdLevel level);

/// The copy of a table of kernels that was compiled for the level in use.
template <class Table>
const Table& kernels() {
#if defined(__x86_64__)
  const SimdLevel level = simd_level();
  if (level == SimdLevel::avx512) return Table::avx512;
  if (level == SimdLevel::avx2) return Table::avx2;
#endif
  return Table::baseline;
}

}  // namespace metricore
