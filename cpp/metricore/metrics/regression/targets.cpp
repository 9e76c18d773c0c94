#include "metricore/metrics/regression/targets.hpp"

#include "metricore/runtime/thread_count.hpp"

namespace metricore::regression {
namespace {

/// A block of this many stays in cache beside its copy. Of more, a copy costs more than it saves.
constexpr Count kFewOutputs = 16;

}  // namespace

Targets::Targets(const Matrix& y_true, const Matrix& y_pred,
                 const std::optional<Column>& sample_weight)
    : truth(y_true), prediction(y_pred), weights(sample_weight) {
  require_same_shape(truth, prediction);
  require_cells(truth);
  if (weights) require_same_length(truth.column(0), *weights);
}

void Targets::require_finite() const {
  metricore::require_finite(truth);
  metricore::require_finite(prediction);
}

TargetRows TargetReader::read(Count output, const Block& block) {
  return {truth_.read(targets_.truth.column(output), block.begin, block.count),
          prediction_.read(targets_.prediction.column(output), block.begin, block.count),
          block.weights, block.count};
}

BlockOutputs::BlockOutputs(const Matrix& matrix, const Block& block)
    : matrix_(matrix),
      block_(block),
      is_tiled_(ColumnTile::helps(matrix) && matrix.columns() <= kFewOutputs && block.count >= 16) {
  if (is_tiled_)
    tile_.load(matrix, {block.begin, block.count}, {0, matrix.columns()}, ThreadPool(1));
}

WideValues BlockOutputs::next() {
  const Count output = output_++;
  return is_tiled_ ? buffer_.read(tile_.column(matrix_, output), 0, block_.count)
                   : buffer_.read(matrix_.column(output), block_.begin, block_.count);
}

void for_each_output(const Targets& targets, const std::function<void(Count)>& visit) {
  const Count share = targets.outputs() / (4 * thread_count());
  const ThreadPool pool(share > 0 ? targets.rows() * targets.outputs() : 0, 4 * kBlockRows);
  // Neighbouring outputs share cache lines in C order, so each worker takes a run of them.
  pool.run_spans(targets.outputs(), std::clamp<Count>(share, 1, 8),
                 [&](Count begin, Count end, int) {
                   for (Count output = begin; output < end; ++output) visit(output);
                 });
}

Count rows_per_tile(const Targets& targets) {
  // In C order, neighbouring outputs share cache lines, which must last until all have been read.
  return targets.outputs() <= kFewOutputs ? kBlockRows : kBlockRows / 4;
}

}  // namespace metricore::regression
