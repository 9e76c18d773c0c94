#include "metricore/metrics/classification/decisions.hpp"

#include <atomic>

#include "metricore/kernels/classification/decisions.hpp"
#include "metricore/primitives/wide_buffer.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

bool flag_scores(const Column& scores, double threshold, bool* flags) {
  std::atomic<bool> is_finite = true;
  for_each_block(scores.size(), [&](Count begin, Count count) {
    WideBuffer buffer;
    const double* const values = buffer.read(scores, begin, count).rounded;
    if (!kernels<DecisionKernels>().flag(values, count, threshold, flags + begin))
      is_finite = false;
  });
  return is_finite;
}

}  // namespace metricore
