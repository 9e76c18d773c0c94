#include "metricore/kernels/classification/decisions.hpp"

#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

bool flag_scores(const double* __restrict scores, Count count, double threshold,
                 bool* __restrict flags) {
  Vector<std::int64_t> spoiled{};
  for_each_row_vector(count, [&](auto read) {
    read_next_block(scores + read.row);
    spoiled |= as<std::int64_t>(read(scores) - read(scores));  // Zero, or else NaN.
  });
  for (Count row = 0; row < count; ++row) flags[row] = scores[row] >= threshold;
  return !any(spoiled != 0);
}

}  // namespace

const DecisionKernels DecisionKernels::METRICORE_LEVEL = {flag_scores};

}  // namespace metricore
