#pragma once

// The terms of a mean, row by row, and how far they spread.

#include "metricore/kernels/probability/binary_losses.hpp"

namespace metricore {

/// A row's term is `values - baseline`. Either of the last two arrays may be null.
struct TermRows {
  const double* values;
  const double* baseline;
  const double* weights;
  Count count;
};

/// Sums of each row's influence on a mean, `scale * weight * (term - center)`: plain, squared, and
/// times `scale * weight`.
enum InfluenceSum { kInfluences, kSquaredInfluences, kWeightedInfluences, kInfluenceSums };

struct RowTermKernels {
  /// For log loss, squared error and hinge loss, on checked input. `marks` are 1 for positive rows.
  /// `out` has room for a whole number of vectors.
  void (*binary_losses)(BinaryFormula formula, double epsilon, const double* marks,
                        const double* predictions, Count count, double* out);

  void (*sum_influences)(TermRows rows, double center, double scale, double* sums);

  static const RowTermKernels baseline, avx2, avx512;
};

}  // namespace metricore
