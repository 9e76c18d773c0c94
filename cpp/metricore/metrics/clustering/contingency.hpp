#pragma once

// The state behind every comparison of two labelings: how many rows each class of the first shares
// with each cluster of the second.

#include <vector>

#include "metricore/primitives/pair_table.hpp"

namespace metricore::clustering {

/// Ordered pairs of different rows, by which labelings put both rows in one group.
struct PairCounts {
  WideCount neither;
  WideCount only_pred;
  WideCount only_true;
  WideCount both;
};

struct Contingency {
  using Cell = PairTable<Count>::Cell;

  /// Every cell lies inside the table, is positive and is listed once.
  Contingency(std::vector<Cell> filled_cells, Count classes, Count clusters);

  PairCounts pair_counts() const;

  std::vector<Cell> cells;
  std::vector<Count> class_sizes;
  std::vector<Count> cluster_sizes;
  Count total = 0;
};

}  // namespace metricore::clustering
