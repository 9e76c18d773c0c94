#pragma once

// The softmax probability of a row's true class is the sigmoid of its margin: its logit, less the
// log-sum-exp of all the others. With these margins, the binary losses serve any number of classes.

#include <cstdint>

#include "metricore/kernels/probability/multiclass_losses.hpp"

namespace metricore {

/// A linear classifier whose true class pays for `multiple` times its angle to the features.
struct AngularClassifier {
  const double* weights;  // A row per class.
  const double* lengths;  // Of those rows.
  Count classes;
  int multiple;
  const double* borders;  // cos(k pi / multiple), for k from 1 to multiple - 1.
};

/// Both write whole vectors, and need at least two classes.
struct ClassMarginKernels {
  static constexpr Count kRoomPerValue = 8;

  /// A logit of -inf masks its class, and may make the margin infinite.
  Findings (*of_logits)(const std::int32_t* truth, ClassRows logits, double* margins);

  /// `room` has kRoomPerValue doubles for each feature and each class. The findings are about the
  /// logits and the lengths, so they also tell of overflow.
  Findings (*of_features)(const std::int32_t* truth, ClassRows features,
                          const AngularClassifier& classifier, double* room, double* margins);

  static const ClassMarginKernels baseline, avx2, avx512;
};

}  // namespace metricore
