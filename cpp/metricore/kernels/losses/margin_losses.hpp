#pragma once

#include "metricore/kernels/probability/findings.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore {

/// A loss of the margin m: the score of a positive row, and minus the score of a negative one.
struct MarginLoss {
  enum Kind {
    perceptron,   // max(0, -m)
    hinge,        // max(0, 1 - m)
    ramp,         // min(1 - parameter, hinge)
    exponential,  // exp(-m)
    focal,        // -(1 - p)^parameter log(p), with p = 1 / (1 + exp(-m)); logistic at 0
  };

  Kind kind;
  double parameter = 0;
};

/// Where the next rows lie, if known. They are prefetched during the arithmetic.
struct NextBlock {
  struct Rows {
    const void* data = nullptr;
    Count stride = 0;
  };

  Rows labels;
  Rows scores;
};

/// All take up to kMostRows rows, and write whole vectors. A mark is 1 for a positive row, else 0.
struct MarginKernels {
  static constexpr Count kMostRows = 1024;

  Findings (*margins)(const double* marks, const double* scores, Count count, double* margins);

  /// Margins may be infinite. `losses` may be `margins`.
  void (*losses)(MarginLoss loss, const double* margins, Count count, NextBlock next,
                 double* losses);

  /// With respect to the score. `for_newton` keeps the second derivative from falling below the
  /// logistic loss's at the same slope, where the focal loss turns concave.
  void (*derivatives)(MarginLoss loss, bool for_newton, const double* marks, const double* margins,
                      Count count, double* first, double* second);

  static const MarginKernels baseline, avx2, avx512;
};

}  // namespace metricore
