#include "metricore/kernels/common/plain_sum.hpp"

#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

double sum_values(const double* values, const double* weights, Count count) {
  double total;
  sum_weighted_rows<1>(count, weights, &total, [=](auto rows) { return Terms<1>{rows(values)}; });
  return total;
}

}  // namespace

const PlainSumKernels PlainSumKernels::METRICORE_LEVEL = {sum_values};

}  // namespace metricore
