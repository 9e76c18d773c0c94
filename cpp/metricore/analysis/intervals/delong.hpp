#pragma once

// The variance of an AUC from its placements (DeLong, DeLong and Clarke-Pearson, 1988), and its
// form for clustered rows (Obuchowski, 1997). A row's influence on the AUC is weight * (placement -
// AUC) / (the weight of its class), and the variance is the sum of the squared influences of
// independent units.

#include <array>
#include <span>
#include <vector>

#include "metricore/analysis/intervals/units.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore::intervals {

/// Of the units' negative rows, of their positive rows, and of all their rows.
using ByClass = std::array<double, 3>;
inline constexpr int kBothClasses = 2;

/// What the variances are made of. The sums of sets of whole units add up.
struct InfluenceSums {
  /// The units that have weight.
  ByClass units{};
  /// The squared influences on each model's AUC.
  std::vector<ByClass> of_aucs;
  /// On each later model's AUC minus the first's. Covariances would cancel for similar models.
  std::vector<ByClass> of_differences;
};

struct DelongResult {
  std::vector<double> aucs;
  InfluenceSums sums;
};

/// For one model or more, with the same labels and weights. Cluster codes are of type int32.
DelongResult delong(std::span<const ScoredRows> models, const std::optional<Numbering>& clusters);

/// One model's rows of some units, in any order. `is_positive` is 0 or 1.
struct RowInfluences {
  Column influences, is_positive;
  Numbering units;
};

/// For rows whose influences were found elsewhere. Each has weight, and all models have the same.
InfluenceSums sum_influences_by_unit(std::span<const RowInfluences> models);

}  // namespace metricore::intervals
