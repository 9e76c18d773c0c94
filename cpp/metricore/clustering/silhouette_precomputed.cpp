// Silhouettes from a given matrix of distances, read once, a strip of rows at a time.

#include "metricore/clustering/silhouette.hpp"
#include "metricore/clustering/strip_silhouettes.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::clustering {
namespace {

/// `fill(rows, strip, worker)` lays out those rows' distances as a strip, in cluster order.
template <class Fill>
void silhouettes_of_strips(const ClusterOrder& order, const Team& team, const Fill& fill,
                           double* silhouettes) {
  const Count points = order.points();
  const Scratch<double> strips(points * kStrip * team.size());
  team.run_spans(points, kStrip, [&](Count begin, Count end, int worker) {
    double* const distances = &strips[points * kStrip * worker];
    const Count* const positions = &order.position_of[begin];
    const Count count = end - begin;
    fill(PointSpan{begin, count}, distances, worker);
    for (Count lane = 0; lane < count; ++lane) distances[positions[lane] * kStrip + lane] = 0;

    const auto cluster_of = [&](Count lane) { return order.cluster_at[positions[lane]]; };
    StripDistances strip = begin_strip(count, cluster_of);
    for (Count first = 0; first < points; first += kTile) {
      kernels<ClusterDistanceKernels>().add_columns(
          distances + first * kStrip, kStrip, {first, std::min(kTile, points - first)},
          order.starts.data(), order.cluster_at[first], &strip);
    }
    for (Count lane = 0; lane < count; ++lane) {
      const Count size = order.starts[cluster_of(lane) + 1] - order.starts[cluster_of(lane)];
      silhouettes[begin + lane] = silhouette(strip.own[lane], size, strip.nearest[lane]);
    }
  });
}

Team team_for_strips(Count points) { return Team(points, 256); }

bool is_out_of_range(double distance) { return !(distance >= 0 && distance <= kLargestDistance); }

constexpr std::string_view kOutOfRange = "negative or huge";
constexpr std::string_view kRangeAdvice = "Pass distances, not similarities, from 0 to 1e290.";

void require_square(Count rows, Count columns) {
  if (rows == columns) return;
  refuse("X has ", rows, " rows and ", columns,
         " columns. With metric='precomputed', pass the square matrix of distances.");
}

/// Like `rows_to_strip`, where a piece of each column lies together and needs no transposing.
bool columns_to_strip(const Matrix& distances, PointSpan rows, const Count* positions,
                      double* strip) {
  double buffer[kStrip];
  for (Count column = 0; column < distances.columns(); ++column) {
    const double* values = distances.column(column).read(rows.begin, rows.count, buffer);
    double* const target = strip + positions[column] * kStrip;
    for (Count lane = 0; lane < kStrip; ++lane) target[lane] = lane < rows.count ? values[lane] : 0;
  }
  return std::none_of(strip, strip + distances.columns() * kStrip, is_out_of_range);
}

[[noreturn]] void refuse_bad_distances(const Matrix& distances) {
  require_finite(distances);
  find_bad_cells(distances, is_out_of_range).refuse_any(distances, kOutOfRange, kRangeAdvice);
  refuse_changed_input();
}

}  // namespace

void silhouettes_of_distances(const Matrix& distances, const Partition& partition,
                              double* silhouettes) {
  require_square(distances.rows(), distances.columns());
  const ClusterOrder order(partition);
  const Count points = order.points();
  const Team team = team_for_strips(points);
  std::vector<Scratch<double>> buffers(team.size());
  const auto fill = [&](PointSpan rows, double* strip, int worker) {
    const Count* const positions = order.position_of.data();
    bool are_valid;
    if (distances.is_row_major()) {
      double* const buffer = buffers[worker].at_least(kStrip * points);
      are_valid = kernels<ClusterDistanceKernels>().rows_to_strip(
          distances.read_rows(rows.begin, rows.count, buffer), rows.count, points, positions,
          strip);
    } else {
      are_valid = columns_to_strip(distances, rows, positions, strip);
    }
    if (!are_valid) refuse_bad_distances(distances);
  };
  silhouettes_of_strips(order, team, fill, silhouettes);
}

void silhouettes_of_distances(const SparsePoints& distances, const Partition& partition,
                              double* silhouettes) {
  require_square(distances.size(), distances.width);
  distances.find_bad_entries(is_out_of_range).refuse_any("X", kOutOfRange, kRangeAdvice);
  const ClusterOrder order(partition);
  const auto fill = [&](PointSpan rows, double* strip, int) {
    std::fill_n(strip, order.points() * kStrip, 0.0);
    for (Count lane = 0; lane < rows.count; ++lane) {
      const Count row = rows.begin + lane;
      for (Count at = distances.starts[row]; at < distances.starts[row + 1]; ++at) {
        strip[order.position_of[distances.features[at]] * kStrip + lane] = distances.values[at];
      }
    }
  };
  silhouettes_of_strips(order, team_for_strips(order.points()), fill, silhouettes);
}

}  // namespace metricore::clustering
