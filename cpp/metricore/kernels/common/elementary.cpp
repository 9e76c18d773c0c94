#include "metricore/kernels/common/elementary.hpp"

#include "metricore/simd/math.hpp"

namespace metricore {
namespace {

using namespace simd;

void tabulate_functions(const double* values, Count count, double power, double* table) {
  for (Count row = 0; row < count; row += kLanes<double>) {
    const Count lanes = min<Count>(kLanes<double>, count - row);
    const Doubles x = load_partial(values + row, lanes, 1.0);
    const Doubles results[] = {simd::log(x), simd::log1p(x), simd::exp(x), simd::expm1(x),
                               simd::pow(x, power)};
    for (int function = 0; function < ElementaryKernels::kFunctions; ++function) {
      for (int lane = 0; lane < lanes; ++lane) {
        table[function * count + row + lane] = results[function][lane];
      }
    }
  }
}

}  // namespace

const ElementaryKernels ElementaryKernels::METRICORE_LEVEL = {tabulate_functions};

}  // namespace metricore
