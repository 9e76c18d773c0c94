#pragma once

// For dealing rows to ranges of values: which side of a border they are on, and what they weigh.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

template <class T>
struct BorderKernelsFor {
  /// Sets a bit per value of a padded array, in whole words. Bits past `count` mean nothing.
  void (*compare)(const T* values, Count count, T border, std::uint64_t* is_above,
                  std::uint64_t* is_below);
};

struct BorderKernels : BorderKernelsFor<float>,
                       BorderKernelsFor<double>,
                       BorderKernelsFor<std::int64_t>,
                       BorderKernelsFor<std::uint64_t> {
  /// `compare` reads up to this many values past the end.
  static constexpr Count kOverread = 64;

  /// A sum and its rounding error. A median needs the total weight to the last bit.
  void (*compensated_sum)(const double* values, Count count, double parts[2]);

  static const BorderKernels baseline, avx2, avx512;
};

}  // namespace metricore
