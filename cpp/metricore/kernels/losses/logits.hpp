#pragma once

// From logits to probabilities, and to scores that are in the order of those.

#include "metricore/kernels/losses/divergences.hpp"

namespace metricore {

struct LogitKernels {
  /// The first two write whole vectors.
  Findings (*sigmoid)(const double* logits, Count count, double* out);

  /// The cross-entropy of the sigmoid, where each target is a probability.
  PairFindings (*binary_cross_entropy)(const double* targets, const double* logits, Count count,
                                       double* losses);

  /// These two write a value for each logit, of which -inf masks a class. The order of a row's
  /// classes changes no bit of them, so rows that tie in exact arithmetic still do.
  Findings (*softmax)(ClassRows logits, double* out);

  /// log(p / (1 - p)) of the softmax, which keeps apart the rows whose p rounds to 0 or 1. It is
  /// clipped to finite numbers.
  Findings (*log_odds)(ClassRows logits, double* out);

  static const LogitKernels baseline, avx2, avx512;
};

}  // namespace metricore
