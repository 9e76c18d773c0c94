#pragma once

// First steps on a block of input: scores to keys, weights to flags, and rows picked by a bit set.

#include <cstdint>
#include <type_traits>

#include "metricore/runtime/counts.hpp"

namespace metricore {

template <class Key>
using FloatOfKey = std::conditional_t<sizeof(Key) == 4, float, double>;

template <class Key>
struct KeyKernelsFor {
  /// Higher scores get lower keys, and both zeros get key 0. Returns whether all are finite.
  bool (*from_floats)(const FloatOfKey<Key>* scores, Count count, Key* keys);

  /// The key is the score with the bits of `flip` flipped.
  void (*from_integers)(const Key* scores, Count count, Key flip, Key* keys);
};

template <class T>
struct ChoiceKernelsFor {
  /// Copies the values whose bit is set to the padded array `out`, and returns their number.
  Count (*choose)(const T* values, const std::uint64_t* bits, Count count, T* out);
};

struct WeightFlags {
  bool all_finite;
  bool any_negative;
};

struct BlockKernels : KeyKernelsFor<std::int32_t>,
                      KeyKernelsFor<std::int64_t>,
                      ChoiceKernelsFor<std::int32_t>,
                      ChoiceKernelsFor<std::int64_t>,
                      ChoiceKernelsFor<double> {
  /// Sets bit i of `nonzero` where `weights[i]` is not zero.
  WeightFlags (*inspect_weights)(const double* weights, Count count, std::uint64_t* nonzero);

  static const BlockKernels baseline, avx2, avx512;
};

}  // namespace metricore
