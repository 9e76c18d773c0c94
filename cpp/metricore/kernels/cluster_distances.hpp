#pragma once

// From distances between points to distances between points and clusters.

#include "metricore/kernels/distances.hpp"

namespace metricore {

/// No sum of distances up to this size overflows.
inline constexpr double kLargestDistance = 1e290;

/// What a strip of points has learned from the columns so far. Columns come cluster by cluster.
struct StripDistances {
  double cluster[kStrip];  // Each point's own.
  double running[kStrip];  // The sum of distances to the cluster that is being read.
  double own[kStrip];      // The sum of distances to the point's own cluster.
  double nearest[kStrip];  // The least mean distance to another cluster.
};

struct ClusterDistanceKernels {
  /// Takes in the strip's distances to `columns`, which lie `stride` apart. Cluster c has the
  /// columns from `starts[c]` to `starts[c + 1]`, and the first column belongs to `cluster`.
  void (*add_columns)(const double* distances, Count stride, PointSpan columns, const Count* starts,
                      Count cluster, StripDistances* strip);

  /// Exchanges the rows and columns of a whole tile.
  void (*transpose_tile)(const double* tile, double* transposed);

  /// Turns up to kStrip rows of `width` distances into a strip, moving column j to `positions[j]`.
  /// Returns whether all are from 0 to kLargestDistance.
  bool (*rows_to_strip)(const double* rows, Count count, Count width, const Count* positions,
                        double* strip);

  static const ClusterDistanceKernels baseline, avx2, avx512;
};

}  // namespace metricore
