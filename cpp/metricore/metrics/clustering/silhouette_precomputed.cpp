// Silhouettes from a given matrix of distances, read once, a subtile of rows at a time.

#include "metricore/metrics/clustering/silhouette.hpp"
#include "metricore/metrics/clustering/subtile_silhouettes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::clustering {
namespace {

/// `fill(rows, subtile, worker)` lays out those rows' distances as a subtile, in cluster order.
template <class Fill>
void silhouettes_of_subtiles(const ClusterOrder& order, const ThreadPool& pool, const Fill& fill,
                             double* silhouettes) {
  const Count points = order.points();
  const Scratch<double> subtiles(points * kSubtile * pool.size());
  pool.run_spans(points, kSubtile, [&](Count begin, Count end, int worker) {
    double* const distances = &subtiles[points * kSubtile * worker];
    const Count* const positions = &order.position_of[begin];
    const Count count = end - begin;
    fill(PointSpan{begin, count}, distances, worker);
    for (Count lane = 0; lane < count; ++lane) distances[positions[lane] * kSubtile + lane] = 0;

    const auto cluster_of = [&](Count lane) { return order.cluster_at[positions[lane]]; };
    SubtileDistances subtile = begin_subtile(count, cluster_of);
    for (Count first = 0; first < points; first += kTile) {
      kernels<ClusterDistanceKernels>().add_columns(
          distances + first * kSubtile, kSubtile, {first, std::min(kTile, points - first)},
          order.starts.data(), order.cluster_at[first], &subtile);
    }
    for (Count lane = 0; lane < count; ++lane) {
      const Count size = order.starts[cluster_of(lane) + 1] - order.starts[cluster_of(lane)];
      silhouettes[begin + lane] = silhouette(subtile.own[lane], size, subtile.nearest[lane]);
    }
  });
}

ThreadPool pool_for_subtiles(Count points) { return ThreadPool(points, 256); }

bool is_out_of_range(double distance) { return !(distance >= 0 && distance <= kLargestDistance); }

constexpr std::string_view kOutOfRange = "negative or huge";
constexpr std::string_view kRangeAdvice = "Pass distances, not similarities, from 0 to 1e290.";

void require_square(Count rows, Count columns) {
  if (rows == columns) return;
  fail("X has ", rows, " rows and ", columns,
       " columns. With metric='precomputed', pass the square matrix of distances.");
}

/// Like `rows_to_subtile`, where a piece of each column lies together and needs no transposing.
bool columns_to_subtile(const Matrix& distances, PointSpan rows, const Count* positions,
                        double* subtile) {
  double buffer[kSubtile];
  for (Count column = 0; column < distances.columns(); ++column) {
    const double* values = distances.column(column).read(rows.begin, rows.count, buffer);
    double* const target = subtile + positions[column] * kSubtile;
    for (Count lane = 0; lane < kSubtile; ++lane)
      target[lane] = lane < rows.count ? values[lane] : 0;
  }
  return std::none_of(subtile, subtile + distances.columns() * kSubtile, is_out_of_range);
}

[[noreturn]] void fail_on_bad_distances(const Matrix& distances) {
  require_finite(distances);
  find_bad_cells(distances, is_out_of_range).fail_if_any(distances, kOutOfRange, kRangeAdvice);
  fail_on_changed_input();
}

}  // namespace

void silhouettes_of_distances(const Matrix& distances, const Partition& partition,
                              double* silhouettes) {
  require_square(distances.rows(), distances.columns());
  const ClusterOrder order(partition);
  const Count points = order.points();
  const ThreadPool pool = pool_for_subtiles(points);
  std::vector<Scratch<double>> buffers(pool.size());
  const auto fill = [&](PointSpan rows, double* subtile, int worker) {
    const Count* const positions = order.position_of.data();
    bool are_valid;
    if (distances.is_row_major()) {
      double* const buffer = buffers[worker].at_least(kSubtile * points);
      are_valid = kernels<ClusterDistanceKernels>().rows_to_subtile(
          distances.read_rows(rows.begin, rows.count, buffer), rows.count, points, positions,
          subtile);
    } else {
      are_valid = columns_to_subtile(distances, rows, positions, subtile);
    }
    if (!are_valid) fail_on_bad_distances(distances);
  };
  silhouettes_of_subtiles(order, pool, fill, silhouettes);
}

void silhouettes_of_distances(const SparsePoints& distances, const Partition& partition,
                              double* silhouettes) {
  require_square(distances.size(), distances.width);
  distances.find_bad_entries(is_out_of_range).fail_if_any("X", kOutOfRange, kRangeAdvice);
  const ClusterOrder order(partition);
  const auto fill = [&](PointSpan rows, double* subtile, int) {
    std::fill_n(subtile, order.points() * kSubtile, 0.0);
    for (Count lane = 0; lane < rows.count; ++lane) {
      const Count row = rows.begin + lane;
      for (Count at = distances.starts[row]; at < distances.starts[row + 1]; ++at) {
        subtile[order.position_of[distances.features[at]] * kSubtile + lane] = distances.values[at];
      }
    }
  };
  silhouettes_of_subtiles(order, pool_for_subtiles(order.points()), fill, silhouettes);
}

}  // namespace metricore::clustering
