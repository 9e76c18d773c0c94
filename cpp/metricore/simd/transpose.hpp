#pragma once

// A square of vectors, transposed in registers.

#include <utility>

#include "metricore/simd/vectors.hpp"

namespace metricore::simd {
namespace {

/// The even blocks of both vectors in turn, or with `offset == block` the odd ones.
template <int block, int offset, class V, int... lane>
V interleave(V first, V second, std::integer_sequence<int, lane...>) {
  return __builtin_shufflevector(first, second,
                                 (offset + (lane & block ? lane - block + kLanesOf<V> : lane))...);
}

/// Swaps the off-diagonal blocks of size `block`, then those of twice the size, and so on.
template <int block = 1, class V, int side>
[[gnu::always_inline]] inline void transpose(V (&square)[side]) {
  if constexpr (block < side) {
    constexpr std::make_integer_sequence<int, side> lanes;
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) {
      if (i & block) continue;
      const V first = square[i], second = square[i + block];
      square[i] = interleave<block, 0>(first, second, lanes);
      square[i + block] = interleave<block, block>(first, second, lanes);
    }
    transpose<2 * block>(square);
  }
}

/// Reads vectors from `source(0)`, `source(1)`, ... and writes their columns to `target(0)`, ...
template <class Source, class Target>
[[gnu::always_inline]] inline void copy_transposed(Source source, Target target) {
  using V = decltype(source(0));
  constexpr int side = kLanesOf<V>;
  V square[side];
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) square[i] = source(i);
  transpose(square);
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) __builtin_memcpy(target(i), &square[i], sizeof(V));
}

}  // namespace
}  // namespace metricore::simd
