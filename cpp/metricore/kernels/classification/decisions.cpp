#include "metricore/kernels/classification/decisions.hpp"

#include <cstdint>

namespace metricore {
namespace {

// The compiler vectorises this for each level.
template <class T, class Bits>
bool flag_block(const T* __restrict scores, Count count, T threshold, bool* __restrict flags) {
  Bits spoiled = 0;
  for (Count row = 0; row < count; ++row) {
    flags[row] = scores[row] >= threshold;
    spoiled |= __builtin_bit_cast(Bits, scores[row] - scores[row]);  // Zero, or else NaN.
  }
  return spoiled == 0;
}

}  // namespace

const DecisionKernels DecisionKernels::METRICORE_LEVEL = {flag_block<float, std::uint32_t>,
                                                          flag_block<double, std::uint64_t>};

}  // namespace metricore
