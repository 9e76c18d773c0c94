#pragma once

#include <cstdint>

#include "metricore/kernels/probability/multiclass_losses.hpp"

namespace metricore {

/// Of a true distribution p and a predicted one q. Nothing is clipped, and 0 log 0 is 0.
enum class Divergence {
  cross_entropy,     // -sum of p log(q)
  kullback_leibler,  // sum of p log(p / q)
};

struct PairFindings {
  Findings truth;
  Findings prediction;
};

/// Each writes a value per row, in whole vectors.
struct DivergenceKernels {
  /// From the true and the predicted probability of the positive class.
  PairFindings (*binary_cross_entropy)(const double* p, const double* q, Count count,
                                       double* losses);

  /// Of that, with respect to q.
  PairFindings (*binary_derivatives)(const double* p, const double* q, Count count, double* first,
                                     double* second);

  Findings (*class_cross_entropy)(const std::int32_t* truth, ClassRows q, Precision precision,
                                  double* losses);

  PairFindings (*between_rows)(Divergence divergence, ClassRows p, Precision p_precision,
                               ClassRows q, Precision q_precision, double* losses);

  static const DivergenceKernels baseline, avx2, avx512;
};

}  // namespace metricore
