#pragma once

// Binary metrics on each column of a matrix of scores: one per class, or one per label.

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore {

struct ColumnScore {
  double value;
  double positives;  // Their number, or their weight.
};

using BinaryMetric = std::function<ColumnScore(const ScoredRows&)>;

/// Column j of `scores` judges whether a row's class is `classes[j]`; none if no row has it.
std::vector<ColumnScore> score_each_class(const Column& labels,
                                          const std::vector<std::optional<Number>>& classes,
                                          const Matrix& scores,
                                          const std::optional<Column>& weights,
                                          const BinaryMetric& metric);

/// Column j of `scores` judges column j of `indicators`, which hold two values.
std::vector<ColumnScore> score_each_label(const Matrix& indicators,
                                          const std::optional<Number>& positive, Number negative,
                                          const Matrix& scores,
                                          const std::optional<Column>& weights,
                                          const BinaryMetric& metric);

/// For Hand and Till's mean AUC: the weighted sum over the ordered pairs of the classes that occur,
/// and their weight. With `by_prevalence`, a pair counts as much as its rows. `codes` are below
/// `classes`, and `scores` has the columns of those from `first` on, which are the positive ones.
std::pair<double, double> one_vs_one_sums(const Column& codes, const Matrix& scores, Count first,
                                          Count classes, bool by_prevalence);

/// Throws on values that are not finite, and rows whose sum is further than `tolerance` from 1.
void require_unit_row_sums(const Matrix& scores, double tolerance);

}  // namespace metricore
