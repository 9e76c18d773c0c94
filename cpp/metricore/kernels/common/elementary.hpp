#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Lets the tests reach simd/math.hpp over its whole range, which no metric does.
struct ElementaryKernels {
  static constexpr int kFunctions = 5;

  /// Writes a row of `count` results each for log, log1p, exp, expm1 and the given power.
  void (*tabulate)(const double* values, Count count, double power, double* table);

  static const ElementaryKernels baseline, avx2, avx512;
};

}  // namespace metricore
