#pragma once

// The area under the ROC curve within each group of rows, and its mean.

#include <optional>

#include "metricore/metrics/thresholds/binary_labels.hpp"
#include "metricore/primitives/groups.hpp"

namespace metricore::ranking {

/// A group's weight in the mean. Rows count as much as their weights.
enum class GroupWeighting { rows, uniform, pairs, positives };

struct GroupAuc {
  Scratch<double> values;  // NaN for a group that lacks a class.
  Scratch<double> weights;
  double mean;  // NaN if all do.
  Count skipped;
};

/// The labels and groups, prepared once. Any number of threads may then score against it.
class GroupedLabels {
 public:
  /// `groups` and `weights` must outlive it.
  GroupedLabels(const Groups& groups, const BinaryLabels& labels,
                const std::optional<Column>& weights);

  GroupAuc auc(const Column& scores, GroupWeighting weighting) const;

 private:
  const Groups& groups_;
  Scratch<std::uint8_t> is_positive_;
  GroupedValues labels_;
  std::optional<GroupedValues> weights_;
};

}  // namespace metricore::ranking
