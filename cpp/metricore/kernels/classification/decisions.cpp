#include "metricore/kernels/classification/decisions.hpp"

#include <cstdint>
#include <type_traits>

namespace metricore {
namespace {

// The compiler vectorises this for each level.
template <class T>
bool flag_block(const T* __restrict scores, Count count, auto threshold_of,
                bool* __restrict flags) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  Bits spoiled = 0;
  for (Count row = 0; row < count; ++row) {
    flags[row] = scores[row] >= threshold_of(row);
    spoiled |= __builtin_bit_cast(Bits, scores[row] - scores[row]);  // Zero, or else NaN.
  }
  return spoiled == 0;
}

template <class T>
bool at_one(const T* scores, Count count, T threshold, bool* flags) {
  return flag_block(scores, count, [=](Count) { return threshold; }, flags);
}

template <class T>
bool at_each(const T* scores, Count count, const T* thresholds, bool* flags) {
  return flag_block(scores, count, [=](Count row) { return thresholds[row]; }, flags);
}

}  // namespace

const DecisionKernels DecisionKernels::METRICORE_LEVEL = {{at_one<float>, at_each<float>},
                                                          {at_one<double>, at_each<double>}};

}  // namespace metricore
