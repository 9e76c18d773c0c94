#include "metricore/probability/multiclass_sums.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "metricore/kernels/multiclass_losses.hpp"
#include "metricore/kernels/plain_sum.hpp"
#include "metricore/primitives/histogram.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/probability/predictions.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// The kernels give each row a lane, so a block has enough rows for them however long those are:
/// for a product of likelihoods if the logarithm matters beside the reading, else for one sum.
Reducer reducer_for(const Matrix& matrix, const std::optional<Column>& weights) {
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

void require_column_per_class(const LabelCodes& truth, const Matrix& predictions) {
  require_same_length(truth.column(), predictions.column(0));
  if (truth.classes() == predictions.columns()) return;
  refuse(predictions.name(), " has ", predictions.columns(), " columns for ", truth.classes(),
         " classes. Pass one column per class.");
}

/// `read_truth(block, codes)` may use `codes` as its buffer.
template <class Truth, class ReadTruth>
MulticlassSums sum_with(const ProbabilityKernelsFor<Truth>& table, ProbabilityLoss loss,
                        const Matrix& probabilities, const Reducer& reducer,
                        const ReadTruth& read_truth) {
  const auto kernel = loss == ProbabilityLoss::log_loss ? table.log_loss : table.squared_error;
  const Precision precision = precision_of(probabilities.type());
  const RowReader reader(probabilities, reducer);
  FirstUnnormalized unnormalized;
  const Totals totals = reducer.sum(1, [&](const Block& block, double* sum) {
    alignas(64) Code codes[kBlockRows];
    const ClassRows rows = reader.read(block);
    const Findings findings = kernel(read_truth(block, codes), rows, precision, sum);
    require_probabilities(findings, probabilities);
    if (findings.unnormalized) unnormalized.look_in(block.begin, rows, precision.sum_tolerance);
  });
  return {totals.sums[0], totals.weight, unnormalized.row()};
}

template <class Kernel>
MulticlassSums sum_scores(const LabelCodes& truth, const Matrix& scores,
                          const std::optional<Column>& weights, const Kernel& kernel) {
  require_column_per_class(truth, scores);
  const Reducer reducer = reducer_for(scores, weights);
  const RowReader reader(scores, reducer);
  const Totals totals = reducer.sum(1, [&](const Block& block, double* sum) {
    alignas(64) Code codes[kBlockRows];
    truth.read(block.begin, block.count, codes);
    require_scores(kernel(codes, reader.read(block), sum), scores);
  });
  return {totals.sums[0], totals.weight, std::nullopt};
}

}  // namespace

MulticlassSums sum_probability_loss(ProbabilityLoss loss, const LabelCodes& truth,
                                    const Matrix& probabilities,
                                    const std::optional<Column>& weights) {
  require_column_per_class(truth, probabilities);
  return sum_with(kernels<MulticlassKernels>().by_class, loss, probabilities,
                  reducer_for(probabilities, weights), [&](const Block& block, Code* codes) {
                    return truth.read(block.begin, block.count, codes);
                  });
}

MulticlassSums sum_probability_loss(ProbabilityLoss loss, const Matrix& truth,
                                    const Matrix& probabilities,
                                    const std::optional<Column>& weights) {
  require_same_shape(truth, probabilities);
  const Reducer reducer = reducer_for(probabilities, weights);
  const RowReader marks(truth, reducer);
  return sum_with(kernels<MulticlassKernels>().by_indicator, loss, probabilities, reducer,
                  [&](const Block& block, Code*) { return marks.read(block).values; });
}

MulticlassSums sum_hinge_loss(const LabelCodes& truth, const Matrix& scores,
                              const std::optional<Column>& weights) {
  return sum_scores(truth, scores, weights, kernels<MulticlassKernels>().hinge);
}

MulticlassSums sum_top_k_hits(const LabelCodes& truth, const Matrix& scores, Count k,
                              const std::optional<Column>& weights) {
  return sum_scores(truth, scores, weights, [k](const Code* codes, ClassRows rows, double* sum) {
    return kernels<MulticlassKernels>().top_k(codes, rows, k, sum);
  });
}

std::vector<double> weigh_classes(const LabelCodes& truth, const std::optional<Column>& weights) {
  const Binning binning{truth.size(), truth.classes(), [&](Count begin, Count count, Code* out) {
                          truth.read(begin, count, out);
                        }};
  if (weights) {
    require_same_length(truth.column(), *weights);
    return weigh_bins(binning, *weights);
  }
  const std::vector<Count> counts = count_bins(binning);
  return {counts.begin(), counts.end()};
}

std::vector<double> weigh_classes(const Matrix& truth, const std::optional<Column>& weights) {
  const auto sum_columns = [&](const Block& block, double* sums) {
    double buffer[kBlockRows];
    for (Count index = 0; index < truth.columns(); ++index) {
      const double* marks = block.read(truth.column(index), buffer);
      sums[index] = kernels<PlainSumKernels>().sum(marks, block.weights, block.count);
    }
  };
  return Reducer(truth, weights, kBlockRows).sum(truth.columns(), sum_columns).sums;
}

}  // namespace metricore
