#include "metricore/metrics/classification/decisions.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include "metricore/kernels/classification/decisions.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {
namespace {

/// The lowest T that is not below `threshold`, so that comparing with it rounds nothing.
template <class T>
T rounded_up(double threshold) {
  constexpr double kLargest = std::numeric_limits<T>::max();
  const auto nearest = static_cast<T>(std::clamp(threshold, -kLargest, kLargest));
  return nearest < threshold ? std::nextafter(nearest, std::numeric_limits<T>::infinity())
                             : nearest;
}

template <class T>
bool flag_blocks(const Column& scores, const auto& flag_block) {
  std::atomic<bool> is_finite = true;
  for_each_block(scores.size(), [&](Count begin, Count count) {
    T buffer[kBlockRows];
    if (!flag_block(scores.read(begin, count, buffer), begin, count)) is_finite = false;
  });
  return is_finite;
}

template <class T>
bool flag_as(const FlagKernels<T>& kernel, const Column& scores, std::span<const double> thresholds,
             Count run, bool* flags) {
  const Count width = std::ssize(thresholds);
  if (run > 1) {
    return flag_blocks<T>(scores, [&](const T* values, Count begin, Count count) {
      for (Count at = begin, length; at < begin + count; at += length) {
        length = std::min(begin + count - at, run - at % run);
        const T threshold = rounded_up<T>(thresholds[at / run % width]);
        if (!kernel.at_one(values + (at - begin), length, threshold, flags + at)) return false;
      }
      return true;
    });
  }
  // Repeated for the length of a block, which may start at any of them.
  std::vector<T> repeated(width + std::min(kBlockRows, scores.size()));
  std::ranges::transform(thresholds, repeated.begin(), rounded_up<T>);
  for (Count at = width; at < std::ssize(repeated); ++at) repeated[at] = repeated[at - width];
  return flag_blocks<T>(scores, [&](const T* values, Count begin, Count count) {
    return kernel.at_each(values, count, repeated.data() + begin % width, flags + begin);
  });
}

}  // namespace

bool flag_scores(const Column& scores, std::span<const double> thresholds, Count run, bool* flags) {
  const DecisionKernels& kernel = kernels<DecisionKernels>();
  return scores.type() == ElementType::float32
             ? flag_as(kernel.floats, scores, thresholds, run, flags)
             : flag_as(kernel.doubles, scores, thresholds, run, flags);
}

}  // namespace metricore
