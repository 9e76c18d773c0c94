#pragma once

// The variance of an AUC from its placements (DeLong, DeLong and Clarke-Pearson, 1988), and its
// form for clustered rows (Obuchowski, 1997). A row's influence on the AUC is weight * (placement -
// AUC) / (the weight of its class), and the variance is the sum of the squared influences of
// independent units.

#include <span>
#include <vector>

#include "metricore/analysis/intervals/units.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore::intervals {

/// A variance is NaN unless each class has two units or more.
struct DelongResult {
  std::vector<double> aucs;
  std::vector<double> variances;
  /// Of each later model's AUC minus the first's. Covariances would cancel for similar models.
  std::vector<double> difference_variances;
  /// The rows, or the clusters, that have weight.
  Count units = 0;
};

/// For one model or more, with the same labels and weights. Cluster codes are of type int32.
DelongResult delong(std::span<const ScoredRows> models, const std::optional<Numbering>& clusters);

}  // namespace metricore::intervals
