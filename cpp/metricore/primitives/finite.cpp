#include "metricore/primitives/finite.hpp"

#include <atomic>
#include <cmath>

#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/primitives/wide_buffer.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

namespace {

double sum_of_cells(const Matrix& matrix, Count begin, Count end) {
  const auto add_up = kernels<PlainSumKernels>().sum;
  double sum = 0;
  if (matrix.columns() > 1 && matrix.is_row_major()) {
    const Scratch<double> buffer((end - begin) * matrix.columns());
    return add_up(matrix.read_rows(begin, end - begin, buffer.data()), nullptr, buffer.size());
  }
  WideBuffer buffer;
  for (Count index = 0; index < matrix.columns(); ++index) {
    for (Count row = begin; row < end; row += kBlockRows) {
      const Count count = std::min(kBlockRows, end - row);
      sum += add_up(buffer.read(matrix.column(index), row, count).rounded, nullptr, count);
    }
  }
  return sum;
}

}  // namespace

void check_finite(const Matrix& matrix) {
  if (!is_floating(matrix.type()) || matrix.columns() == 0) return;
  std::atomic<bool> is_finite = true;
  const Count fewest_rows = matrix.is_row_major() ? 1 : kBlockRows;
  const Count step = std::max(fewest_rows, 32 * kBlockRows / matrix.columns());
  const ThreadPool pool(matrix.rows() * matrix.columns());
  pool.run_spans(matrix.rows(), step, [&](Count begin, Count end, int) {
    if (!std::isfinite(sum_of_cells(matrix, begin, end))) is_finite = false;
  });
  if (!is_finite) require_finite(matrix);  // It passes if a sum only overflowed.
}

}  // namespace metricore
