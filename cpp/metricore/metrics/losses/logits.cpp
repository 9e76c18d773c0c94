#include "metricore/metrics/losses/logits.hpp"

#include "metricore/kernels/losses/logits.hpp"
#include "metricore/metrics/probability/class_rows.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::losses {
namespace {

/// Calls `write(rows, out)` for each block of rows, with that block's part of `out`.
void write_blocks(const Matrix& logits, double* out, const auto& write) {
  const Reducer reducer = reducer_for(logits, {});
  const RowReader reader(logits, reducer);
  reducer.sum(0, [&](const Block& block, double*) {
    write(reader.read(block), out + block.begin * logits.columns());
  });
}

void write_by_class(const Matrix& logits, double* out, auto kernel) {
  write_blocks(logits, out, [&](ClassRows rows, double* own) {
    require_class_logits(kernel(rows, own), logits);
  });
}

}  // namespace

void sigmoid(const Matrix& logits, double* out) {
  write_blocks(logits, out, [&](ClassRows rows, double* own) {
    const Count cells = rows.count * rows.classes;
    for (Count begin = 0; begin < cells; begin += kBlockRows) {
      alignas(64) double whole_vectors[kBlockRows];
      const Count count = std::min(kBlockRows, cells - begin);
      require_scores(kernels<LogitKernels>().sigmoid(rows.values + begin, count, whole_vectors),
                     logits);
      std::copy_n(whole_vectors, count, own + begin);
    }
  });
}

void softmax(const Matrix& logits, double* out) {
  write_by_class(logits, out, kernels<LogitKernels>().softmax);
}

void log_odds(const Matrix& logits, double* out) {
  write_by_class(logits, out, kernels<LogitKernels>().log_odds);
}

}  // namespace metricore::losses
