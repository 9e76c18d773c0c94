#pragma once

#include "metricore/kernels/distances.hpp"
#include "metricore/kernels/lane_sums.hpp"

namespace metricore::simd {
namespace {

constexpr int kStripVectors = kStrip / kLanes<double>;

/// Calls `body(vector, first_point)` for the vectors that make up a strip. The loop is unrolled so
/// that arrays indexed by `vector` stay in registers.
template <class Body>
[[gnu::always_inline]] inline void across_strip(Body body) {
#pragma GCC unroll 8
  for (int vector = 0; vector < kStripVectors; ++vector) body(vector, vector * kLanes<double>);
}

}  // namespace
}  // namespace metricore::simd
