#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct DecisionKernels {
  /// They write `score >= threshold`, and return whether all scores are finite.
  bool (*flag_floats)(const float* scores, Count count, float threshold, bool* flags);
  bool (*flag_doubles)(const double* scores, Count count, double threshold, bool* flags);

  static const DecisionKernels baseline, avx2, avx512;
};

}  // namespace metricore
