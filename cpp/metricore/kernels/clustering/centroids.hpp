#pragma once

// Centroids are kept as unevaluated sums of two doubles. One double could not place a centroid
// finely enough among points that are close together and far from the origin.

#include <cstdint>

#include "metricore/kernels/clustering/cluster_distances.hpp"

namespace metricore {

/// Feature f of centroid c is `high[c * features + f] + low[c * features + f]`.
struct CentroidView {
  const double* high;
  const double* low;
  Count clusters;
  Count features;
};

/// `rows` are always row after row, and `codes` name their clusters.
struct CentroidKernels {
  /// Adds each row to its cluster's row of `high`, and what that loses in rounding to `low`.
  void (*add_rows)(const double* rows, const std::int32_t* codes, Count count, Count features,
                   double* high, double* low);

  /// The squared distance from each row to its cluster's centroid.
  void (*squared_to_own)(const double* rows, const std::int32_t* codes, Count count,
                         CentroidView centroids, double* squares);

  /// The squared length of each row.
  void (*squared_lengths)(const double* rows, Count count, Count features, double* squares);

  /// `quotients` may be `values`.
  void (*divide)(const double* values, Count count, double divisor, double* quotients);

  /// For a subtile of points, sets `own` and `nearest` from the squared distance to each centroid
  /// plus that cluster's spread. Both are means.
  void (*mean_squares)(const double* subtile, CentroidView centroids, const double* spreads,
                       SubtileDistances* distances);

  /// For a subtile of centroids, the largest (own spread + other spread) / distance over all
  /// centroids that lie elsewhere, or zero.
  void (*worst_overlaps)(const double* high_subtile, const double* low_subtile,
                         const double* subtile_spreads, CentroidView centroids,
                         const double* spreads, double* overlaps);

  static const CentroidKernels baseline, avx2, avx512;
};

}  // namespace metricore
