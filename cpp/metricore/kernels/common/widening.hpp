#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Conversions to double, at the full width of the CPU. The output has room for whole vectors.
struct WideningKernels {
  void (*from_floats)(const float* values, Count count, double* out);

  /// Writes the nearest doubles to 64-bit integers, and returns whether all are small enough to be
  /// exact. If not, it
  /// also writes each integer's excess over its double to `remainders`.
  bool (*from_integers)(const std::uint64_t* bits, bool is_signed, Count count, double* rounded,
                        double* remainders);

  static const WideningKernels baseline, avx2, avx512;
};

}  // namespace metricore
