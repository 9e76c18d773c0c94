#pragma once

// For scattering rows to ranges of values: which side of a border they are on, and what they weigh.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// The values on one side of a border, in a padded array, and a bit for each row that went there.
template <class T>
struct BorderSide {
  T* values;
  std::uint64_t* rows;
  Count size = 0;
};

template <class T>
struct BorderKernelsFor {
  /// Takes whole words of 64 values. Those that equal the border go to neither side.
  void (*separate)(const T* values, Count words, T border, BorderSide<T>& above,
                   BorderSide<T>& below);
};

struct BorderKernels : BorderKernelsFor<float>,
                       BorderKernelsFor<double>,
                       BorderKernelsFor<std::int64_t>,
                       BorderKernelsFor<std::uint64_t> {
  /// A sum and its rounding error. A median needs the total weight to the last bit.
  void (*compensated_sum)(const double* values, Count count, double parts[2]);

  static const BorderKernels baseline, avx2, avx512;
};

}  // namespace metricore
