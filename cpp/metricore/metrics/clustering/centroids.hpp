#pragma once

// Means over the points of each cluster, each found in one pass over the points.

#include <functional>
#include <span>
#include <vector>

#include "metricore/kernels/clustering/centroids.hpp"
#include "metricore/metrics/clustering/partition.hpp"
#include "metricore/metrics/clustering/points.hpp"

namespace metricore::clustering {

/// A row of numbers per cluster, each the unevaluated sum of a high and a low part.
struct ClusterRows {
  ClusterRows(Count cluster_count, Count feature_count)
      : high(cluster_count * feature_count), low(high.size()), features(feature_count) {}

  CentroidView view() const {
    return {high.data(), low.data(), std::ssize(high) / features, features};
  }

  std::vector<double> high, low;
  Count features;
};

/// Consecutive points, row after row, with room for what is measured of them.
struct LabelledPoints {
  Count begin;
  Count count;
  const double* rows;
  const Code* codes;
  double* room;
};

/// The sum by cluster of the `width` numbers per point that `measure` returns, over `sizes`.
ClusterRows mean_by_cluster(const DensePoints& points, const LabelCodes& labels,
                            std::span<const double> sizes, Count width,
                            const std::function<const double*(const LabelledPoints&)>& measure);

ClusterRows find_centroids(const DensePoints& points, const Partition& partition);

enum class Spread {
  distance,
  squared,
  /// Squared, with 1 added for a zero vector: see `off_sphere`.
  directional,
};

/// Each cluster's mean distance from its centroid.
std::vector<double> find_spreads(const DensePoints& points, const Partition& partition,
                                 const ClusterRows& centroids, Spread spread);

/// A zero vector counts as perpendicular to all others, as if it had length 1 along an axis of its
/// own. This is what that axis adds to each of its squared distances.
inline double off_sphere(const double* direction, Count features) {
  return std::all_of(direction, direction + features, [](double value) { return value == 0; });
}

}  // namespace metricore::clustering
