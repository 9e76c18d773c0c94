#pragma once

// Silhouettes, in memory that is linear in the number of points. Each function writes one value
// per point to `silhouettes`. A point's distance to itself is never counted.

#include <functional>

#include "metricore/kernels/clustering/cluster_distances.hpp"
#include "metricore/metrics/clustering/partition.hpp"
#include "metricore/metrics/clustering/points.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::clustering {

void silhouettes_of_points(const Matrix& matrix, const Partition& partition, Distance distance,
                           double* silhouettes);

/// Throws for Chebyshev distances.
void silhouettes_of_points(const SparsePoints& points, const Partition& partition,
                           Distance distance, double* silhouettes);

/// Row i holds the distances from point i. The matrix must be square, but need not be symmetric.
void silhouettes_of_distances(const Matrix& distances, const Partition& partition,
                              double* silhouettes);

/// Absent entries are zeros.
void silhouettes_of_distances(const SparsePoints& distances, const Partition& partition,
                              double* silhouettes);

/// Fills a tile with the distances between two spans of up to kTile positions in a ClusterOrder.
using FillTile = std::function<void(PointSpan rows, PointSpan columns, double* tile, int worker)>;

/// For any symmetric distance. Of two tiles that mirror each other, only one is asked for.
void silhouettes_of_tiles(const ClusterOrder& order, const ThreadPool& pool, const FillTile& fill,
                          double* silhouettes);

/// For squared and cosine distances, whose mean over a cluster follows from its centroid and its
/// spread. The time is then linear in the number of points as well.
void silhouettes_from_centroids(const DensePoints& points, const Partition& partition,
                                bool are_directions, double* silhouettes);

}  // namespace metricore::clustering
