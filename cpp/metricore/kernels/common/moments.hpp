#pragma once

#include "metricore/kernels/common/wide_values.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore {

/// One block of values, and the point that their deviations are taken from.
struct Deviations {
  WideValues values;
  WideNumber center;
};

/// `weights` may be null. A value that is not finite makes its sums NaN or infinite.
struct MomentKernels {
  /// Writes the weighted sums of the deviations and of their squares.
  void (*sum_deviations)(Deviations rows, const double* weights, Count count, double* sums);

  /// Writes those two sums for `first`, then for `second`, and then the sum of their products.
  void (*sum_products)(Deviations first, Deviations second, const double* weights, Count count,
                       double* sums);

  /// Writes `first - second` without rounding, in whole vectors. It may overwrite its input.
  void (*subtract)(WideValues first, WideValues second, Count count, double* rounded,
                   double* remainders);

  bool (*any_negative)(const double* values, Count count);

  static const MomentKernels baseline, avx2, avx512;
};

}  // namespace metricore
