#include "metricore/metrics/regression/targets.hpp"

#include "metricore/runtime/thread_count.hpp"

namespace metricore::regression {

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

WideValues BlockOutputs::next() {
  constexpr Count kFewestTiledRows = 16;
  const Count output = output_++;
  if (matrix_.columns() == 1 || block_.count < kFewestTiledRows || !ColumnTile::helps(matrix_)) {
    return buffer_.read(matrix_.column(output), block_.begin, block_.count);
  }
  if (output == tile_end_) {
    tile_end_ = std::min(matrix_.columns(), output + ColumnTile::width_for(matrix_, block_.count));
    tile_.load(matrix_, {block_.begin, block_.count}, {output, tile_end_ - output}, ThreadPool(1));
  }
  return buffer_.read(tile_.column(matrix_, output), 0, block_.count);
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
  return targets.outputs() <= 16 ? kBlockRows : kBlockRows / 4;
}

}  // namespace metricore::regression
