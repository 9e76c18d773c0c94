#pragma once

// From a loss per row to what the caller wants of them: each, their sum or their mean.

#include <functional>
#include <optional>

#include "metricore/primitives/reducer.hpp"

namespace metricore::losses {

struct Reduction {
  std::optional<Column> weights;
  double* each = nullptr;  // Receives the weighted loss of every row, in place of their sum.
};

/// The weighted sum of the losses, in two parts, so that a mean can be had where the sum overflows.
struct LossTotal {
  static constexpr double kHugeUnit = 0x1p128;

  double ordinary;
  double huge;  // In that unit.
  double weight;
  std::optional<Count> unnormalized_truth = {};  // The first row that does not add up to 1.
  std::optional<Count> unnormalized_prediction = {};

  double sum() const { return ordinary + huge * kHugeUnit; }

  /// Throws CancellingWeights if the weights add up to zero.
  double mean() const;
};

/// Writes a block's losses, which may be infinite, to room for kBlockRows.
using WriteLosses = std::function<void(const Block& block, double* losses)>;

/// `reducer` has the weights of `reduction`. A row of weight zero counts for nothing.
LossTotal reduce(const Reducer& reducer, const Reduction& reduction, const WriteLosses& write);

/// Weighs a block's `values` in place, and copies them to their rows of `out`.
void store_weighted(const Block& block, double* values, double* out);

/// One block of a column, as doubles. Each read replaces the last.
class BlockBuffer {
 public:
  const double* read(const Column& column, const Block& block);

 private:
  alignas(64) float narrow_[kBlockRows];
  alignas(64) double wide_[kBlockRows];
};

}  // namespace metricore::losses
