// The mean squared distance from a point to a cluster is its squared distance to the centroid plus
// the cluster's variance. Neither term is negative, so nothing cancels. Cosine distance is half the
// squared distance between directions, and the half drops out of a silhouette.

#include "metricore/metrics/clustering/centroids.hpp"
#include "metricore/metrics/clustering/silhouette.hpp"
#include "metricore/metrics/clustering/subtile_silhouettes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::clustering {

void silhouettes_from_centroids(const DensePoints& points, const Partition& partition,
                                bool are_directions, double* silhouettes) {
  const ClusterRows centroids = find_centroids(points, partition);
  const std::vector<double> spreads = find_spreads(
      points, partition, centroids, are_directions ? Spread::directional : Spread::squared);
  const Count features = points.features();
  const ThreadPool pool(points.size(), ceil_div(1 << 17, features * partition.clusters()));
  std::vector<Scratch<double>> buffers(pool.size());
  const Scratch<double> subtiles(kSubtile * features * pool.size());
  pool.run_spans(points.size(), points.block_size(), [&](Count begin, Count end, int worker) {
    Code codes[kBlockRows];
    partition.codes.read(begin, end - begin, codes);
    const double* rows = points.read(begin, end - begin, buffers[worker]);
    double* const coordinates = &subtiles[kSubtile * features * worker];
    for (Count first = 0; first < end - begin; first += kSubtile) {
      const Count count = std::min(kSubtile, end - begin - first);
      SubtileDistances subtile =
          begin_subtile(count, [&](Count lane) { return codes[first + lane]; });
      to_subtile(rows + first * features, count, features, coordinates);
      kernels<CentroidKernels>().mean_squares(coordinates, centroids.view(), spreads.data(),
                                              &subtile);
      for (Count lane = 0, row = first; lane < count; ++lane, ++row) {
        const double extra = are_directions ? off_sphere(rows + row * features, features) : 0;
        const Count size = partition.sizes[codes[row]];
        // The mean counts `extra` at both ends of the point's distance to itself.
        const double own_sum = size * (subtile.own[lane] + extra) - 2 * extra;
        silhouettes[begin + row] = silhouette(own_sum, size, subtile.nearest[lane] + extra);
      }
    }
  });
}

}  // namespace metricore::clustering
