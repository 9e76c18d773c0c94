#pragma once

// Losses of a prediction per row and class. Classes are numbered as the columns are.

#include <span>

#include "metricore/kernels/losses/divergences.hpp"
#include "metricore/metrics/losses/reduction.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore::losses {

/// The softmax loss where `gamma` is 0. `alphas` is empty, or has a weight for each class.
LossTotal multiclass_focal(const LabelCodes& truth, const Matrix& logits, double gamma,
                           std::span<const double> alphas, const Reduction& reduction);

LossTotal class_cross_entropy(const LabelCodes& truth, const Matrix& probabilities,
                              const Reduction& reduction);

LossTotal divergence(Divergence kind, const Matrix& truth, const Matrix& probabilities,
                     const Reduction& reduction);

}  // namespace metricore::losses
