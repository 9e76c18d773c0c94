#include "metricore/metrics/clustering/centroids.hpp"

#include <cmath>

#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::clustering {
namespace {

constexpr Count kValuesPerSpan = 32'768;
constexpr Count kMostSpans = 64;

std::vector<double> sizes_of(const Partition& partition) {
  return {partition.sizes.begin(), partition.sizes.end()};
}

}  // namespace

ClusterRows mean_by_cluster(const DensePoints& points, const LabelCodes& labels,
                            std::span<const double> sizes, Count width,
                            const std::function<const double*(const LabelledPoints&)>& measure) {
  const auto add_rows = kernels<CentroidKernels>().add_rows;
  const Count block = points.block_size(), clusters = labels.classes();
  // Each span has a table of sums. All of them together stay well below the size of the points.
  const Count least_step = std::max(
      {kValuesPerSpan / points.features(), 32 * clusters, ceil_div(points.size(), kMostSpans)});
  const Count step = ceil_div(least_step, block) * block;
  std::vector<ClusterRows> spans(ceil_div(points.size(), step), ClusterRows(0, width));
  const ThreadPool pool(points.size() * points.features(), kValuesPerSpan);
  pool.run_spans(points.size(), step, [&](Count first, Count end, int) {
    ClusterRows sums(clusters, width);
    Scratch<double> buffer;
    Code codes[kBlockRows];
    const Scratch<double> room(std::min(block, end - first) * width);
    for (Count begin = first; begin < end; begin += block) {
      const Count count = std::min(block, end - begin);
      labels.read(begin, count, codes);
      const double* values =
          measure({begin, count, points.read(begin, count, buffer), codes, room.data()});
      add_rows(values, codes, count, width, sums.high.data(), sums.low.data());
    }
    spans[first / step] = std::move(sums);
  });

  ClusterRows means(clusters, width);
  const Code whole_table = 0;
  for (const ClusterRows& span : spans) {
    for (const std::vector<double>* part : {&span.high, &span.low}) {
      add_rows(part->data(), &whole_table, 1, clusters * width, means.high.data(),
               means.low.data());
    }
  }
  for (Count at = 0; at < clusters * width; ++at) {
    const double size = sizes[at / width];
    const double sum = means.high[at], mean = (sum + means.low[at]) / size;
    means.low[at] = (std::fma(-mean, size, sum) + means.low[at]) / size;
    // Equal centroids must get equal parts, whatever the sizes of their clusters.
    means.high[at] = mean + means.low[at];
    means.low[at] -= means.high[at] - mean;
  }
  return means;
}

ClusterRows find_centroids(const DensePoints& points, const Partition& partition) {
  return mean_by_cluster(points, partition.codes, sizes_of(partition), points.features(),
                         [](const LabelledPoints& block) { return block.rows; });
}

std::vector<double> find_spreads(const DensePoints& points, const Partition& partition,
                                 const ClusterRows& centroids, Spread spread) {
  const CentroidView view = centroids.view();
  const auto measure = [&](const LabelledPoints& block) {
    const auto [begin, count, rows, codes, values] = block;
    kernels<CentroidKernels>().squared_to_own(rows, codes, count, view, values);
    if (spread == Spread::distance) {
      for (Count row = 0; row < count; ++row) values[row] = std::sqrt(values[row]);
    } else if (spread == Spread::directional) {
      for (Count row = 0; row < count; ++row) {
        values[row] += off_sphere(rows + row * view.features, view.features);
      }
    }
    return values;
  };
  return mean_by_cluster(points, partition.codes, sizes_of(partition), 1, measure).high;
}

}  // namespace metricore::clustering
