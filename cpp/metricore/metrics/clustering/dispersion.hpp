#pragma once

// Scores that weigh the spread inside clusters against the distances between their centroids.

#include "metricore/columns/matrix.hpp"
#include "metricore/metrics/clustering/partition.hpp"

namespace metricore::clustering {

/// 1 where no cluster has any spread.
double calinski_harabasz(const Matrix& matrix, const Partition& partition);

/// Clusters with the same centroid are not compared.
double davies_bouldin(const Matrix& matrix, const Partition& partition);

}  // namespace metricore::clustering
