#include "metricore/metrics/clustering/contingency.hpp"

#include <utility>

namespace metricore::clustering {
namespace {

WideCount ordered_pairs(Count rows) { return static_cast<WideCount>(rows) * (rows - 1); }

WideCount pairs_within(const std::vector<Count>& sizes) {
  WideCount pairs = 0;
  for (const Count size : sizes) pairs += ordered_pairs(size);
  return pairs;
}

}  // namespace

Contingency::Contingency(std::vector<Cell> filled_cells, Count classes, Count clusters)
    : cells(std::move(filled_cells)), class_sizes(classes), cluster_sizes(clusters) {
  for (const Cell& cell : cells) {
    class_sizes[cell.row] += cell.total;
    cluster_sizes[cell.column] += cell.total;
  }
  for (const Count size : class_sizes) total += size;
}

PairCounts Contingency::pair_counts() const {
  WideCount both = 0;
  for (const Cell& cell : cells) both += ordered_pairs(cell.total);
  const WideCount only_true = pairs_within(class_sizes) - both;
  const WideCount only_pred = pairs_within(cluster_sizes) - both;
  return {ordered_pairs(total) - only_true - only_pred - both, only_pred, only_true, both};
}

}  // namespace metricore::clustering
