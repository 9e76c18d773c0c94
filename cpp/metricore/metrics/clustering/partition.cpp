#include "metricore/metrics/clustering/partition.hpp"

#include <numeric>

#include "metricore/columns/checks.hpp"
#include "metricore/primitives/histogram.hpp"

namespace metricore::clustering {
namespace {

const Column& one_per_point(const Column& labels, Count points) {
  require_rows(labels);
  if (labels.size() != points) {
    fail("X and ", labels.name(), " differ in length: ", points, " and ", labels.size(),
         " rows, so row ", std::min(points, labels.size()),
         " has no partner. Pass one label per row of X.");
  }
  return labels;
}

}  // namespace

Partition::Partition(const Column& labels, Count point_count)
    : codes(one_per_point(labels, point_count)) {
  if (clusters() < 2 || clusters() == points()) {
    fail(labels.name(), " puts ", points(), points() == 1 ? " row in " : " rows in ", clusters(),
         clusters() == 1 ? " cluster" : " clusters",
         ". Pass at least two clusters, and fewer clusters than rows.");
  }
  sizes = count_bins({points(), codes.classes(), [this](Count begin, Count count, Code* bins) {
                        codes.read(begin, count, bins);
                      }});
}

ClusterOrder::ClusterOrder(const Partition& partition)
    : starts(partition.clusters() + 1),
      position_of(partition.points()),
      point_at(partition.points()),
      cluster_at(partition.points()) {
  std::partial_sum(partition.sizes.begin(), partition.sizes.end(), starts.begin() + 1);
  std::vector<Count> next = starts;
  Code codes[kBlockRows];
  for (Count point = 0; point < points(); ++point) {
    if (point % kBlockRows == 0) {
      partition.codes.read(point, std::min(kBlockRows, points() - point), codes);
    }
    const Code cluster = codes[point % kBlockRows];
    const Count position = next[cluster]++;
    if (position == starts[cluster + 1]) fail_on_changed_input();
    position_of[point] = position;
    point_at[position] = point;
    cluster_at[position] = cluster;
  }
}

}  // namespace metricore::clustering
