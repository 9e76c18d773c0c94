#pragma once

// Feeding rows with a value per class to the kernels.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <optional>

#include "metricore/kernels/probability/multiclass_losses.hpp"
#include "metricore/metrics/probability/predictions.hpp"
#include "metricore/primitives/label_codes.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore {

/// The kernels give each row a lane, so a block has enough rows for them however long those are:
/// for a product of likelihoods if the logarithm matters beside the reading, else for one sum.
inline Reducer reducer_for(const Matrix& matrix, const std::optional<Column>& weights) {
  const Count multiple = matrix.columns() <= 32 ? 256 : 16;
  return {matrix, weights, ceil_div(matrix.rows_per_block(), multiple) * multiple};
}

/// Reads blocks of whole rows, for several workers at once.
class RowReader {
 public:
  RowReader(const Matrix& matrix, const Reducer& reducer)
      : matrix_(matrix),
        block_values_(
            ceil_div(std::min(matrix.rows(), reducer.block_rows()) * matrix.columns(), 16) * 16),
        narrow_(reducer.workers() * block_values_),
        wide_(reducer.workers() * block_values_) {}

  ClassRows read(const Block& block) const {
    const Count own = block.worker * block_values_;
    return {read_predictions(matrix_, block.begin, block.count, &narrow_[own], &wide_[own]),
            matrix_.columns(), block.count, block.weights};
  }

 private:
  const Matrix& matrix_;
  Count block_values_;
  Scratch<float> narrow_;
  Scratch<double> wide_;
};

/// Keeps the first row, over all blocks, whose probabilities do not add up to 1.
class FirstUnnormalized {
 public:
  void look_in(Count begin, ClassRows rows, double tolerance) {
    const std::lock_guard lock(mutex_);
    for (Count row = 0; row < rows.count && (!row_ || begin + row < *row_); ++row) {
      const double* first = rows.values + row * rows.classes;
      const double total = std::accumulate(first, first + rows.classes, 0.0);
      if (std::abs(total - 1) > tolerance) row_ = begin + row;
    }
  }

  std::optional<Count> row() const { return row_; }

 private:
  std::mutex mutex_;
  std::optional<Count> row_;
};

inline void require_column_per_class(const LabelCodes& truth, const Matrix& predictions) {
  require_same_length(truth.column(), predictions.column(0));
  if (truth.classes() == predictions.columns()) return;
  fail(predictions.name(), " has ", predictions.columns(), " columns for ", truth.classes(),
       " classes. Pass one column per class.");
}

}  // namespace metricore
