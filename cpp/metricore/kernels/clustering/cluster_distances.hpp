#pragma once

// From distances between points to distances between points and clusters.

#include "metricore/kernels/clustering/distances.hpp"

namespace metricore {

/// No sum of distances up to this size overflows.
inline constexpr double kLargestDistance = 1e290;

/// The distance sums of a subtile of points, over the columns so far. Columns come cluster by
/// cluster.
struct SubtileDistances {
  double cluster[kSubtile];  // Each point's own.
  double running[kSubtile];  // The sum of distances to the cluster that is being read.
  double own[kSubtile];      // The sum of distances to the point's own cluster.
  double nearest[kSubtile];  // The least mean distance to another cluster.
};

struct ClusterDistanceKernels {
  /// Adds the subtile's distances to `columns`, which lie `stride` apart. Cluster c has the columns
  /// from `starts[c]` to `starts[c + 1]`, and the first column belongs to `cluster`.
  void (*add_columns)(const double* distances, Count stride, PointSpan columns, const Count* starts,
                      Count cluster, SubtileDistances* subtile);

  /// Exchanges the rows and columns of a whole tile.
  void (*transpose_tile)(const double* tile, double* transposed);

  /// Turns up to kSubtile rows of `width` distances into a subtile, moving column j to
  /// `positions[j]`. Returns whether all are from 0 to kLargestDistance.
  bool (*rows_to_subtile)(const double* rows, Count count, Count width, const Count* positions,
                          double* subtile);

  static const ClusterDistanceKernels baseline, avx2, avx512;
};

}  // namespace metricore
