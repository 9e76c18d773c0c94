#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// They write `score >= threshold`, and return whether all scores are finite.
template <class T>
struct FlagKernels {
  bool (*at_one)(const T* scores, Count count, T threshold, bool* flags);
  /// With a threshold for each score.
  bool (*at_each)(const T* scores, Count count, const T* thresholds, bool* flags);
};

struct DecisionKernels {
  FlagKernels<float> floats;
  FlagKernels<double> doubles;

  static const DecisionKernels baseline, avx2, avx512;
};

}  // namespace metricore
