#include "metricore/kernels/stats/row_moments.hpp"

#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

void add_one_column(const double* values, Count columns, Count count, RowMoments moments) {
  const double share = 1.0 / columns;
  for_each_row_vector(count, [=](auto read) {
    const Doubles mean = read(moments.means), gap = read(values) - mean;
    store(moments.squares + read.row, read(moments.squares) + gap * gap * (1 - share));
    store(moments.means + read.row, mean + gap * share);
  });
}

double sum_block_gaps(const double* gaps, const double* first_means, const double* second_means,
                      Count count) {
  double sum;
  sum_rows<1>(count, &sum, [=](auto read) {
    const Doubles gap = read(gaps) + (read(first_means) - read(second_means));
    return Terms<1>{gap * gap};
  });
  return sum;
}

}  // namespace

const RowMomentKernels RowMomentKernels::METRICORE_LEVEL = {add_one_column, sum_block_gaps};

}  // namespace metricore
