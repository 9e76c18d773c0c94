#include "metricore/analysis/stats/ensemble.hpp"

#include "metricore/kernels/common/moments.hpp"
#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/kernels/stats/row_moments.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/primitives/wide_buffer.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::stats {
namespace {

// In C order, neighbouring columns share cache lines, which must last until all have been read.
constexpr Count kTileRows = 256;

/// Writes `first - second`, rounded once, to `buffer`.
const double* difference(WideValues first, WideValues second, Count count, WideBuffer& buffer) {
  kernels<MomentKernels>().subtract(first, second, count, buffer.rounded, buffer.remainders);
  if (first.remainders || second.remainders) {
    for (Count row = 0; row < count; ++row) buffer.rounded[row] += buffer.remainders[row];
  }
  return buffer.rounded;
}

/// The moments of each row of a block, taken from its first column so that no offset matters.
struct Tile {
  Tile(const Matrix& matrix, const Block& block) {
    origins = origin_buffer.read(matrix.column(0), block.begin, block.count);
    WideBuffer buffer;
    for (Count index = 1; index < matrix.columns(); ++index) {
      const WideValues values = buffer.read(matrix.column(index), block.begin, block.count);
      kernels<RowMomentKernels>().add_column(difference(values, origins, block.count, buffer),
                                             index + 1, block.count, {means, squares});
    }
  }

  WideBuffer origin_buffer;
  WideValues origins;
  alignas(64) double means[kTileRows] = {};
  alignas(64) double squares[kTileRows] = {};
};

}  // namespace

RowSpreads compare_rows(const Matrix& first, const Matrix& second) {
  require_cells(first);
  require_cells(second);
  require_same_length(first.column(0), second.column(0));
  const Reducer reducer(first, {}, kTileRows);
  const Totals totals = reducer.sum(3, [&](const Block& block, double* sums) {
    const Tile a(first, block), b(second, block);
    WideBuffer buffer;
    sums[0] = kernels<PlainSumKernels>().sum(a.squares, nullptr, block.count);
    sums[1] = kernels<PlainSumKernels>().sum(b.squares, nullptr, block.count);
    sums[2] = kernels<RowMomentKernels>().sum_squared_gaps(
        difference(a.origins, b.origins, block.count, buffer), a.means, b.means, block.count);
  });
  if (!totals.all_finite()) {
    require_finite(first);
    require_finite(second);
    fail(first.name(), " or ", second.name(),
         " has values too large to square in float64. Scale them down.");
  }
  return {totals.mean(0) / first.columns(), totals.mean(1) / second.columns(), totals.mean(2)};
}

}  // namespace metricore::stats
