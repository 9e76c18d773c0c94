#pragma once

#include "metricore/kernels/clustering/distances.hpp"
#include "metricore/simd/lane_sums.hpp"

namespace metricore::simd {
namespace {

constexpr int kSubtileVectors = kSubtile / kLanes<double>;

/// Calls `body(vector, first_point)` for the vectors that make up a subtile. The loop is unrolled
/// so that arrays indexed by `vector` stay in registers.
template <class Body>
[[gnu::always_inline]] inline void across_subtile(Body body) {
#pragma GCC unroll 8
  for (int vector = 0; vector < kSubtileVectors; ++vector) body(vector, vector * kLanes<double>);
}

}  // namespace
}  // namespace metricore::simd
