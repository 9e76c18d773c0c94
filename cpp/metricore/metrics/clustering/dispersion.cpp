#include "metricore/metrics/clustering/dispersion.hpp"

#include "metricore/metrics/clustering/centroids.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::clustering {
namespace {

struct Dispersion {
  Dispersion(const DensePoints& points, const Partition& partition, Spread spread)
      : centroids(find_centroids(points, partition)),
        spreads(find_spreads(points, partition, centroids, spread)) {}

  /// Whether squares were, and will be, far from overflow and underflow. NaN fails too.
  bool is_safe() const {
    const auto is_moderate = [](double value) { return std::abs(value) < 0x1p400; };
    return std::ranges::all_of(centroids.high, is_moderate) &&
           std::ranges::all_of(spreads, is_moderate) && std::ranges::max(spreads) > 0x1p-400;
  }

  ClusterRows centroids;
  std::vector<double> spreads;
};

/// Ordinary data needs no pass of its own to check it or to find its scale.
Dispersion find_dispersion(const Matrix& matrix, const Partition& partition, Spread spread) {
  Dispersion dispersion(DensePoints::plain(matrix), partition, spread);
  if (!dispersion.is_safe()) dispersion = {DensePoints::scaled(matrix), partition, spread};
  return dispersion;
}

/// The sum over all points of the squared distance from their centroid to the overall mean.
double between_clusters(const ClusterRows& centroids, const Partition& partition) {
  const Count features = centroids.features;
  // Measured from the first centroid, the others need only one double each.
  const auto offset = [&](Count cluster, Count feature) {
    const Count at = cluster * features + feature;
    return (centroids.high[at] - centroids.high[feature]) +
           (centroids.low[at] - centroids.low[feature]);
  };
  std::vector<CompensatedSum> totals(features);
  for (Count cluster = 0; cluster < partition.clusters(); ++cluster) {
    for (Count feature = 0; feature < features; ++feature) {
      totals[feature].add(partition.sizes[cluster] * offset(cluster, feature));
    }
  }
  CompensatedSum between;
  for (Count cluster = 0; cluster < partition.clusters(); ++cluster) {
    for (Count feature = 0; feature < features; ++feature) {
      const double gap = offset(cluster, feature) - totals[feature].value() / partition.points();
      between.add(partition.sizes[cluster] * gap * gap);
    }
  }
  return between.value();
}

}  // namespace

double calinski_harabasz(const Matrix& matrix, const Partition& partition) {
  const auto [centroids, spreads] = find_dispersion(matrix, partition, Spread::squared);
  const Count clusters = partition.clusters();
  CompensatedSum within;
  for (Count cluster = 0; cluster < clusters; ++cluster) {
    within.add(partition.sizes[cluster] * spreads[cluster]);
  }
  if (within.value() == 0) return 1;
  return (between_clusters(centroids, partition) / (clusters - 1)) /
         (within.value() / (partition.points() - clusters));
}

double davies_bouldin(const Matrix& matrix, const Partition& partition) {
  const Dispersion dispersion = find_dispersion(matrix, partition, Spread::distance);
  const CentroidView centroids = dispersion.centroids.view();
  const Count clusters = centroids.clusters, features = centroids.features;
  std::vector<double> overlaps(ceil_div(clusters, kSubtile) * kSubtile);
  const ThreadPool pool(clusters * features, ceil_div(1 << 18, clusters));
  pool.run_spans(clusters, kSubtile, [&](Count begin, Count end, int) {
    const Scratch<double> high(kSubtile * features), low(kSubtile * features);
    double spreads[kSubtile];
    to_subtile(centroids.high + begin * features, end - begin, features, high.data());
    to_subtile(centroids.low + begin * features, end - begin, features, low.data());
    to_subtile(&dispersion.spreads[begin], end - begin, 1, spreads);
    kernels<CentroidKernels>().worst_overlaps(high.data(), low.data(), spreads, centroids,
                                              dispersion.spreads.data(), &overlaps[begin]);
  });
  CompensatedSum sum;
  for (Count cluster = 0; cluster < clusters; ++cluster) sum.add(overlaps[cluster]);
  return sum.value() / clusters;
}

}  // namespace metricore::clustering
