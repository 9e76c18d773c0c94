#include "metricore/metrics/classification/decisions.hpp"

#include <atomic>
#include <cfloat>
#include <cmath>

#include "metricore/kernels/classification/decisions.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

template <class T>
bool flag_blocks(const Column& scores, T threshold, bool* flags, auto flag_block) {
  std::atomic<bool> is_finite = true;
  for_each_block(scores.size(), [&](Count begin, Count count) {
    T buffer[kBlockRows];
    const T* const values = scores.read(begin, count, buffer);
    if (!flag_block(values, count, threshold, flags + begin)) is_finite = false;
  });
  return is_finite;
}

}  // namespace

bool flag_scores(const Column& scores, double threshold, bool* flags) {
  const DecisionKernels& kernel = kernels<DecisionKernels>();
  if (scores.type() != ElementType::float32 || std::abs(threshold) > FLT_MAX) {
    return flag_blocks(scores, threshold, flags, kernel.flag_doubles);
  }
  const auto nearest = static_cast<float>(threshold);
  const float lowest = nearest < threshold ? std::nextafter(nearest, FLT_MAX) : nearest;
  return flag_blocks(scores, lowest, flags, kernel.flag_floats);
}

}  // namespace metricore
