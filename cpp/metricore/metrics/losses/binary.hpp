#pragma once

// Losses of one prediction per row, and their derivatives with respect to it.

#include <variant>

#include "metricore/kernels/losses/margin_losses.hpp"
#include "metricore/metrics/losses/reduction.hpp"
#include "metricore/metrics/probability/binary_target.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore::losses {

struct BinaryLoss {
  MarginLoss formula;
  std::optional<double>
      alpha;  // Positive rows count for this much, and negative ones for the rest.
};

/// Receives a weighted value for every row.
struct Derivatives {
  std::optional<Column> weights;
  double* first;
  double* second;
};

LossTotal margin_loss(const BinaryLoss& loss, const BinaryTarget& target, const Column& scores,
                      const Reduction& reduction);

/// `for_newton` is as in MarginKernels.
void margin_derivatives(const BinaryLoss& loss, bool for_newton, const BinaryTarget& target,
                        const Column& scores, const Derivatives& out);

/// Two classes, or each row's probability of being positive.
using SoftTarget = std::variant<BinaryTarget, Column>;

LossTotal binary_cross_entropy(const SoftTarget& target, const Column& probabilities,
                               const Reduction& reduction);
LossTotal logit_cross_entropy(const SoftTarget& target, const Column& logits,
                              const Reduction& reduction);
void cross_entropy_derivatives(const SoftTarget& target, const Column& probabilities,
                               const Derivatives& out);

/// Both are numbered alike.
LossTotal zero_one(const LabelCodes& truth, const LabelCodes& prediction,
                   const Reduction& reduction);

/// 1 where the two are more than `tolerance` apart.
LossTotal zero_one(const Column& truth, const Column& prediction, double tolerance,
                   const Reduction& reduction);

}  // namespace metricore::losses
