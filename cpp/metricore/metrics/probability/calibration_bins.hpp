#pragma once

// Predicted probabilities and outcomes, summed by bin.

#include <optional>
#include <vector>

#include "metricore/metrics/probability/binary_target.hpp"

namespace metricore {

enum class BinStrategy { uniform, quantile };

/// Bin i holds the probabilities above border i - 1, up to and including border i.
struct CalibrationBins {
  /// Rows that have a weight; weight; weighted probabilities; weighted outcomes.
  static constexpr Count kSumsPerBin = 4;

  std::vector<double> borders;  // One fewer than there are bins.
  std::vector<double> sums;     // Bin after bin.
};

/// Throws on negative weights, with which neither a quantile nor a rate means anything.
CalibrationBins sum_calibration_bins(const BinaryTarget& target, const Column& probabilities,
                                     const std::optional<Column>& weights, Count bins,
                                     BinStrategy strategy);

/// Those sums for given borders, which rise. The weights are not checked.
std::vector<double> sum_by_bin(const BinaryTarget& target, const Column& probabilities,
                               const std::optional<Column>& weights, std::vector<double> borders);

}  // namespace metricore
