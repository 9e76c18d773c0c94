#pragma once

#include <functional>
#include <optional>

#include "metricore/columns/matrix.hpp"
#include "metricore/kernels/regression/regression_rows.hpp"
#include "metricore/primitives/each_column.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/primitives/wide_buffer.hpp"

namespace metricore::regression {

/// True and predicted values, with a column for each output.
struct Targets {
  /// Throws on empty input, and shapes that do not match.
  Targets(const Matrix& y_true, const Matrix& y_pred, const std::optional<Column>& sample_weight);

  Count rows() const { return truth.rows(); }
  Count outputs() const { return truth.columns(); }

  /// Throws on NaN and infinity. It scans the input, so call it only after a kernel has seen one.
  void require_finite() const;

  Matrix truth;
  Matrix prediction;
  std::optional<Column> weights;
};

/// Holds the buffers for one block of one output. Each read replaces the last.
class TargetReader {
 public:
  explicit TargetReader(const Targets& targets) : targets_(targets) {}

  TargetRows read(Count output, const Block& block);

 private:
  const Targets& targets_;
  WideBuffer truth_, prediction_;
};

/// Goes through the outputs of one block of one matrix, from the first to the last.
class BlockOutputs {
 public:
  BlockOutputs(const Matrix& matrix, const Block& block);

  WideValues next();

 private:
  const Matrix& matrix_;
  const Block& block_;
  bool is_tiled_;
  Count output_ = 0;
  ColumnTile tile_;
  WideBuffer buffer_;
};

/// Calls `visit(output)` for each, with the threads shared out over outputs if those are many.
void for_each_output(const Targets& targets, const std::function<void(Count)>& visit);

/// How many rows to take at a time while going through all outputs.
Count rows_per_tile(const Targets& targets);

/// `terms` sums for each output in turn, which `sum_rows(output, rows, sums)` writes for a block.
template <class SumRows>
Totals sum_outputs(const Targets& targets, Count terms, const SumRows& sum_rows) {
  const Reducer reducer(targets.truth, targets.weights, rows_per_tile(targets));
  return reducer.sum(terms * targets.outputs(), [&](const Block& block, double* sums) {
    BlockOutputs truth(targets.truth, block), prediction(targets.prediction, block);
    for (Count output = 0; output < targets.outputs(); ++output) {
      sum_rows(output, TargetRows{truth.next(), prediction.next(), block.weights, block.count},
               sums + output * terms);
    }
  });
}

}  // namespace metricore::regression
