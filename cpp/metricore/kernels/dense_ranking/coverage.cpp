#include "metricore/kernels/dense_ranking/coverage.hpp"

#include "metricore/simd/masks.hpp"
#include "metricore/simd/math.hpp"

namespace metricore {
namespace {

using namespace simd;

Count count_covered(const double* scores, const double* gains, Count count) {
  constexpr int lanes = kLanes<double>;
  const Count rest = count % lanes, whole = count - rest;
  const Doubles last = load_first(scores + whole, rest);
  Doubles lowest = load_first(gains + whole, rest) != 0.0 ? last : splat(kInfinity);
  for (Count at = 0; at < whole; at += lanes) {
    lowest = min(lowest, load(gains + at) != 0.0 ? load(scores + at) : splat(kInfinity));
  }
  const double border = min_lane(lowest);
  const Count covered = __builtin_popcountll(to_bits(last >= border) & ((1u << rest) - 1));
  Vector<std::int64_t> counts{};
  for (Count at = 0; at < whole; at += lanes) {
    counts = plus_one_where(load(scores + at) >= border, counts);
  }
  return covered + sum_lanes(counts);
}

}  // namespace

const CoverageKernels CoverageKernels::METRICORE_LEVEL = {count_covered};

}  // namespace metricore
