#include "metricore/kernels/clustering/cluster_distances.hpp"

#include "metricore/kernels/clustering/subtile.hpp"
#include "metricore/simd/masks.hpp"
#include "metricore/simd/transpose.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kSide = kLanes<double>;

void end_cluster(double cluster, double size, SubtileDistances* subtile) {
  across_subtile([&](int, int i) {
    const Doubles sum = load(subtile->running + i), nearest = load(subtile->nearest + i);
    const auto is_own = load(subtile->cluster + i) == cluster;
    store(subtile->own + i, is_own ? sum : load(subtile->own + i));
    store(subtile->nearest + i, is_own ? nearest : min(nearest, sum / size));
    store(subtile->running + i, Doubles{});
  });
}

void add_columns(const double* distances, Count stride, PointSpan columns, const Count* starts,
                 Count cluster, SubtileDistances* subtile) {
  const Count end = columns.begin + columns.count;
  for (Count column = columns.begin; column < end; ++cluster) {
    // Starting each call from zero keeps the rounding error of a large cluster small.
    Doubles sums[kSubtileVectors] = {};
    for (const Count stop = min(end, starts[cluster + 1]); column < stop; ++column) {
      across_subtile([&](int v, int i) { sums[v] += load(distances + i); });
      distances += stride;
    }
    across_subtile(
        [&](int v, int i) { store(subtile->running + i, load(subtile->running + i) + sums[v]); });
    if (column == starts[cluster + 1]) end_cluster(cluster, column - starts[cluster], subtile);
  }
}

void transpose_tile(const double* tile, double* transposed) {
  for (Count column = 0; column < kTile; column += kSide) {
    for (Count row = 0; row < kTile; row += kSide) {
      copy_transposed([&](int i) { return load(tile + (column + i) * kTileStride + row); },
                      [&](int i) { return transposed + (row + i) * kTileStride + column; });
    }
  }
}

bool rows_to_subtile(const double* rows, Count count, Count width, const Count* positions,
                     double* subtile) {
  Vector<std::int64_t> faults = {};
  const auto checked = [&](Doubles distances) {
    // Clamping changes the bits of all bad values, NaN included, and of no good one.
    const Doubles below = distances < kLargestDistance ? distances : splat(kLargestDistance);
    faults |= as<std::int64_t>(distances) ^ as<std::int64_t>(max(below, Doubles{}));
    return distances;
  };
  const double* row_at[kSubtile];
  for (Count i = 0; i < kSubtile; ++i) row_at[i] = rows + min(i, count - 1) * width;
  Count column = 0;
  for (; column + kSide <= width; column += kSide) {
    across_subtile([&](int, int first) {
      copy_transposed([&](int i) { return checked(load(row_at[first + i] + column)); },
                      [&](int i) { return subtile + positions[column + i] * kSubtile + first; });
    });
  }
  for (; column < width; ++column) {
    double* const target = subtile + positions[column] * kSubtile;
    for (Count i = 0; i < kSubtile; ++i) target[i] = row_at[i][column];
    across_subtile([&](int, int i) { checked(load(target + i)); });
  }
  return !any(faults != 0);
}

constexpr ClusterDistanceKernels kTable = {add_columns, transpose_tile, rows_to_subtile};

}  // namespace

const ClusterDistanceKernels ClusterDistanceKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
