#pragma once

// Losses of a feature vector per row. A class's code is its row in `class_weights` or `centers`.

#include "metricore/metrics/losses/reduction.hpp"
#include "metricore/primitives/label_codes.hpp"

namespace metricore::losses {

/// `multiple` is at least 1.
LossTotal large_margin_softmax(const LabelCodes& truth, const Matrix& features,
                               const Matrix& class_weights, int multiple,
                               const Reduction& reduction);

/// Without `centers`, each class's is the weighted mean of its rows.
LossTotal center_loss(const LabelCodes& truth, const Matrix& features,
                      const std::optional<Matrix>& centers, const Reduction& reduction);

}  // namespace metricore::losses
