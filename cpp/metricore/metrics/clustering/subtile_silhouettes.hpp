#pragma once

// The first and the last step for a subtile of points, whatever gives their distances.

#include <algorithm>
#include <cmath>

#include "metricore/kernels/clustering/cluster_distances.hpp"

namespace metricore::clustering {

/// The state of `count` points that have seen no distance yet.
template <class ClusterOf>
SubtileDistances begin_subtile(Count count, const ClusterOf& cluster_of) {
  SubtileDistances subtile = {};
  for (Count lane = 0; lane < count; ++lane) subtile.cluster[lane] = cluster_of(lane);
  std::ranges::fill(subtile.nearest, INFINITY);
  return subtile;
}

/// From the sum of a point's distances within its cluster of `size` points, and its least mean
/// distance to another cluster.
inline double silhouette(double own_sum, Count size, double nearest) {
  if (size == 1) return 0;
  const double own = own_sum / static_cast<double>(size - 1);
  return own == nearest ? 0 : (nearest - own) / std::max(own, nearest);
}

}  // namespace metricore::clustering
