#pragma once

// Metrics that are a weighted mean of one term per row. The metric has checked the input before.

#include "metricore/analysis/intervals/units.hpp"
#include "metricore/kernels/probability/binary_losses.hpp"

namespace metricore::intervals {

/// Writes each row's loss. `marks` is 1 for the positive rows and 0 for the others.
void write_losses(const Column& marks, const Column& predictions, BinaryFormula formula,
                  double* out);

/// Writes the weighted mean of each cluster's terms, or 0 if it has no weight, and that weight.
void pool_clusters(const Column& terms, const std::optional<Column>& weights,
                   const Numbering& clusters, double* means, double* cluster_weights);

/// With `share` for a row's part of all weight. The last term lets two of these be joined.
struct MeanSpread {
  double mean;
  double squares;  // sum((share * (term - mean))^2)
  double skew;     // sum(share^2 * (term - mean))
};

/// For the weighted mean of `terms - baseline`.
MeanSpread spread_of_mean(const Column& terms, const std::optional<Column>& baseline,
                          const std::optional<Column>& weights);

}  // namespace metricore::intervals
