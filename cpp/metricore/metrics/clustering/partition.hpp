#pragma once

#include <vector>

#include "metricore/primitives/label_codes.hpp"

namespace metricore::clustering {

/// The clusters that a column of labels puts points in.
struct Partition {
  /// Throws unless there is one label per point, and from 2 to `points - 1` clusters.
  Partition(const Column& labels, Count points);

  Count points() const { return codes.size(); }
  Count clusters() const { return codes.classes(); }

  LabelCodes codes;
  std::vector<Count> sizes;
};

/// The points lined up cluster by cluster.
struct ClusterOrder {
  explicit ClusterOrder(const Partition& partition);

  Count points() const { return starts.back(); }

  /// Cluster c has the positions from `starts[c]` to `starts[c + 1]`.
  std::vector<Count> starts;
  std::vector<Count> position_of;
  std::vector<Count> point_at;
  std::vector<Code> cluster_at;
};

}  // namespace metricore::clustering
