// Silhouettes from symmetric distances, each computed once and used for both of its points.
//
// With the points in cluster order, a point needs only a running sum, provided that it meets the
// columns in order. Tile (i, j) serves the points of block i and, transposed, those of block j.
// Taking the tiles in waves of equal i + j keeps that order for both, and no two tiles of a wave
// share a block: so a wave runs in parallel, and the number of threads changes no bit.

#include "metricore/metrics/clustering/silhouette.hpp"
#include "metricore/metrics/clustering/subtile_silhouettes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::clustering {
namespace {

constexpr Count kTileSize = kTile * kTileStride;

Scratch<double> zeros(Count size) {
  Scratch<double> values(size);
  std::ranges::fill(values, 0.0);
  return values;
}

/// Waves are short, so each worker should have several tiles in the longest.
ThreadPool pool_for_tiles(Count points) { return ThreadPool(points, 4 * kTile); }

/// All points as subtiles, in cluster order.
Scratch<double> pack_subtiles(const DensePoints& points, const ClusterOrder& order) {
  const Count features = points.features();
  Scratch<double> subtiles(ceil_div(points.size(), kSubtile) * kSubtile * features);
  std::fill(subtiles.end() - kSubtile * features, subtiles.end(), 0.0);
  Scratch<double> buffer;
  for (Count begin = 0; begin < points.size(); begin += points.block_size()) {
    const Count end = std::min(points.size(), begin + points.block_size());
    const double* value = points.read(begin, end - begin, buffer);
    for (Count point = begin; point < end; ++point) {
      const Count position = order.position_of[point], lane = position % kSubtile;
      double* const target = &subtiles[(position - lane) * features + lane];
      for (Count feature = 0; feature < features; ++feature) target[feature * kSubtile] = *value++;
    }
  }
  return subtiles;
}

}  // namespace

void silhouettes_of_tiles(const ClusterOrder& order, const ThreadPool& pool, const FillTile& fill,
                          double* silhouettes) {
  const auto& kernel = kernels<ClusterDistanceKernels>();
  const Count points = order.points(), blocks = ceil_div(points, kTile);
  const Scratch<SubtileDistances> subtiles(ceil_div(points, kSubtile));
  for (Count first = 0; first < points; first += kSubtile) {
    subtiles[first / kSubtile] = begin_subtile(std::min(kSubtile, points - first), [&](Count lane) {
      return order.cluster_at[first + lane];
    });
  }
  const auto block = [&](Count index) {
    return PointSpan{index * kTile, std::min(kTile, points - index * kTile)};
  };
  const auto add_tile = [&](PointSpan rows, PointSpan columns, const double* tile) {
    for (Count row = 0; row < rows.count; row += kSubtile) {
      kernel.add_columns(tile + row, kTileStride, columns, order.starts.data(),
                         order.cluster_at[columns.begin], &subtiles[(rows.begin + row) / kSubtile]);
    }
  };

  const Scratch<double> tiles = zeros(2 * kTileSize * pool.size());
  for (Count wave = 0; wave < 2 * blocks - 1; ++wave) {
    const Count first = std::max(Count{0}, wave - (blocks - 1));
    pool.run(wave / 2 - first + 1, [&](Count task, int worker) {
      const PointSpan rows = block(first + task), columns = block(wave - first - task);
      double* const tile = &tiles[2 * kTileSize * worker];
      fill(rows, columns, tile, worker);
      if (rows.begin == columns.begin) {
        for (Count i = 0; i < rows.count; ++i) tile[i * kTileStride + i] = 0;
      } else {
        kernel.transpose_tile(tile, tile + kTileSize);
        add_tile(columns, rows, tile + kTileSize);
      }
      add_tile(rows, columns, tile);
    });
  }

  for (Count position = 0; position < points; ++position) {
    const SubtileDistances& subtile = subtiles[position / kSubtile];
    const Count lane = position % kSubtile, cluster = order.cluster_at[position];
    silhouettes[order.point_at[position]] =
        silhouette(subtile.own[lane], order.starts[cluster + 1] - order.starts[cluster],
                   subtile.nearest[lane]);
  }
}

void silhouettes_of_points(const Matrix& matrix, const Partition& partition, Distance distance,
                           double* silhouettes) {
  if (distance == Distance::cosine) {
    return silhouettes_from_centroids(DensePoints::directions(matrix), partition, true,
                                      silhouettes);
  }
  const DensePoints points = DensePoints::scaled(matrix);
  if (distance == Distance::squared) {
    return silhouettes_from_centroids(points, partition, false, silhouettes);
  }
  const ClusterOrder order(partition);
  const Scratch<double> subtiles = pack_subtiles(points, order);
  const DenseTile compute = kernels<DistanceKernels>().dense_tile(distance, points.features());
  const ThreadPool pool = pool_for_tiles(points.size());
  const Count room_size =
      std::min(subtiles.size(), kTile * points.features()) + kSubtile * points.features();
  const Scratch<double> rooms(room_size * pool.size());
  const auto fill = [&](PointSpan rows, PointSpan columns, double* tile, int worker) {
    compute(subtiles.data(), points.features(), &rooms[room_size * worker], rows, columns, tile);
  };
  silhouettes_of_tiles(order, pool, fill, silhouettes);
}

void silhouettes_of_points(const SparsePoints& points, const Partition& partition,
                           Distance distance, double* silhouettes) {
  const SparseTile compute = kernels<DistanceKernels>().sparse_tile(distance);
  if (!compute) fail("X is sparse, which this metric does not support. Pass X.toarray().");
  const ClusterOrder order(partition);
  const SparsePoints sorted = points.prepared(order, distance);
  Count most_entries = 0;
  for (Count first = 0; first < sorted.size(); first += kSubtile) {
    const Count end = std::min(sorted.size(), first + kSubtile);
    most_entries = std::max(most_entries, sorted.starts[end] - sorted.starts[first]);
  }
  const ThreadPool pool = pool_for_tiles(sorted.size());
  const Count subtile_size = (std::min(most_entries, sorted.width) + 1) * kSubtile;
  const Scratch<double> subtiles(subtile_size * pool.size());
  std::vector<Count> slots(sorted.width * pool.size());
  const auto fill = [&](PointSpan rows, PointSpan columns, double* tile, int worker) {
    const SparseWorkspace workspace = {slots.data() + sorted.width * worker,
                                       &subtiles[subtile_size * worker]};
    compute(sorted.view(), workspace, rows, columns, tile);
  };
  silhouettes_of_tiles(order, pool, fill, silhouettes);
}

}  // namespace metricore::clustering
