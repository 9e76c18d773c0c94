#include "metricore/metrics/losses/reduction.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/kernels/losses/row_values.hpp"
#include "metricore/metrics/probability/predictions.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::losses {

double LossTotal::mean() const {
  if (weight == 0) throw CancellingWeights();
  return ordinary / weight + huge / weight * kHugeUnit;
}

void store_weighted(const Block& block, double* values, double* out) {
  if (block.weights) kernels<RowValueKernels>().weigh(block.weights, block.count, values);
  std::copy_n(values, block.count, out + block.begin);
}

LossTotal reduce(const Reducer& reducer, const Reduction& reduction, const WriteLosses& write) {
  constexpr double kLargestOrdinary = 0x1p900;
  const auto add_up = kernels<PlainSumKernels>().sum;
  const Totals totals = reducer.sum(2, [&](const Block& block, double* sums) {
    alignas(64) double losses[kBlockRows];
    write(block, losses);
    if (reduction.each) return store_weighted(block, losses, reduction.each);
    const double sum = add_up(losses, block.weights, block.count);
    if (std::abs(sum) < kLargestOrdinary) [[likely]] {
      sums[0] = sum;
      return;
    }
    // Sum small and large losses apart. Scaled together, the small ones could underflow beside an
    // infinite one of weight zero.
    for (Count row = 0; row < block.count; ++row) {
      const double weight = block.weights ? block.weights[row] : 1, loss = losses[row];
      if (weight == 0) continue;
      if (std::abs(loss * weight) < kLargestOrdinary) {
        sums[0] += loss * weight;
      } else {
        sums[1] += loss / LossTotal::kHugeUnit * weight;
      }
    }
  });
  return {totals.sums[0], totals.sums[1], totals.weight};
}

const double* BlockBuffer::read(const Column& column, const Block& block) {
  return read_predictions(column, block.begin, block.count, narrow_, wide_);
}

}  // namespace metricore::losses
