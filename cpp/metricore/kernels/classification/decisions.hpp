#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct DecisionKernels {
  /// Writes `score >= threshold`, and returns whether all scores are finite.
  bool (*flag)(const double* scores, Count count, double threshold, bool* flags);

  static const DecisionKernels baseline, avx2, avx512;
};

}  // namespace metricore
