#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct CoverageKernels {
  /// How many of the finite `scores` are at least the lowest of those with a gain.
  Count (*covered)(const double* scores, const double* gains, Count count);

  static const CoverageKernels baseline, avx2, avx512;
};

}  // namespace metricore
