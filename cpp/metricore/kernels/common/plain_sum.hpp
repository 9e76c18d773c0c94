#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct PlainSumKernels {
  /// The sum of `values`, each times its weight unless `weights` is null.
  double (*sum)(const double* values, const double* weights, Count count);

  static const PlainSumKernels baseline, avx2, avx512;
};

}  // namespace metricore
