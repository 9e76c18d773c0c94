#pragma once

// The first and the last step for a strip of points, whatever gives their distances.

#include <algorithm>
#include <cmath>

#include "metricore/kernels/cluster_distances.hpp"

namespace metricore::clustering {

/// The state of `count` points that have seen no distance yet.
template <class ClusterOf>
StripDistances begin_strip(Count count, const ClusterOf& cluster_of) {
  StripDistances strip = {};
  for (Count lane = 0; lane < count; ++lane) strip.cluster[lane] = cluster_of(lane);
  std::ranges::fill(strip.nearest, INFINITY);
  return strip;
}

/// From the sum of a point's distances within its cluster of `size` points, and its least mean
/// distance to another cluster.
inline double silhouette(double own_sum, Count size, double nearest) {
  if (size == 1) return 0;
  const double own = own_sum / static_cast<double>(size - 1);
  return own == nearest ? 0 : (nearest - own) / std::max(own, nearest);
}

}  // namespace metricore::clustering
