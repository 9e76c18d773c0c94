#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// For each row of a block, the mean of several columns and their squared deviations from it.
struct RowMoments {
  double* means;  // Less the first column. Both have room for whole vectors.
  double* squares;
};

struct RowMomentKernels {
  /// Adds one more column, less the first. `columns` counts this one too.
  void (*add_column)(const double* values, Count columns, Count count, RowMoments moments);

  /// Sums the squares of `gaps + first_means - second_means`.
  double (*sum_squared_gaps)(const double* gaps, const double* first_means,
                             const double* second_means, Count count);

  static const RowMomentKernels baseline, avx2, avx512;
};

}  // namespace metricore
