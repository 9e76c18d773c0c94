#include "metricore/metrics/losses/binary.hpp"

#include <atomic>
#include <cmath>

#include "metricore/kernels/losses/divergences.hpp"
#include "metricore/kernels/losses/logits.hpp"
#include "metricore/kernels/losses/row_values.hpp"
#include "metricore/metrics/probability/predictions.hpp"
#include "metricore/metrics/regression/targets.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::losses {
namespace {

static_assert(kBlockRows <= MarginKernels::kMostRows);

/// One block of labels and scores, checked.
struct Margins {
  Margins(const BinaryTarget& target, const Column& scores, const Block& block)
      : count(block.count) {
    BlockBuffer buffer;
    target.mark_positives(block.begin, count, marks);
    require_scores(
        kernels<MarginKernels>().margins(marks, buffer.read(scores, block), count, values), scores);
  }

  void weigh_classes(std::optional<double> alpha, double* out) const {
    if (alpha) kernels<RowValueKernels>().weigh_by_mark(marks, 1 - *alpha, *alpha, count, out);
  }

  Count count;
  alignas(64) double marks[kBlockRows];
  alignas(64) double values[kBlockRows];
};

NextBlock::Rows rows_after(const Block& block, const Column& column) {
  const Count row = block.begin + block.count;
  if (row == column.size() || column.type() == ElementType::bit) return {};
  const Chunk& chunk = column.chunk_of(row);
  return {chunk.data + (row - chunk.first_row) * chunk.stride, chunk.stride};
}

/// `write(block, first, second)` has room for kBlockRows of each.
void store_derivatives(const Column& predictions, const Derivatives& out, const auto& write) {
  Reducer(predictions, out.weights).sum(0, [&](const Block& block, double*) {
    alignas(64) double first[kBlockRows], second[kBlockRows];
    write(block, first, second);
    store_weighted(block, first, out.first);
    store_weighted(block, second, out.second);
  });
}

const Column& column_of(const SoftTarget& target) {
  const auto* labels = std::get_if<BinaryTarget>(&target);
  return labels ? labels->column() : std::get<Column>(target);
}

/// Calls `kernel(targets, predictions, count, out...)` for a block, and acts on its findings.
template <auto require_predictions = require_probabilities>
void run_on_soft_target(auto kernel, const SoftTarget& target, const Column& predictions,
                        const Block& block, auto... out) {
  BlockBuffer truth, prediction;
  alignas(64) double marks[kBlockRows];
  const auto* labels = std::get_if<BinaryTarget>(&target);
  if (labels) labels->mark_positives(block.begin, block.count, marks);
  const PairFindings found = kernel(labels ? marks : truth.read(column_of(target), block),
                                    prediction.read(predictions, block), block.count, out...);
  require_probabilities(found.truth, column_of(target));
  require_predictions(found.prediction, predictions);
}

}  // namespace

LossTotal margin_loss(const BinaryLoss& loss, const BinaryTarget& target, const Column& scores,
                      const Reduction& reduction) {
  require_same_length(target.column(), scores);
  return reduce({scores, reduction.weights}, reduction, [&](const Block& block, double* losses) {
    const Margins margins(target, scores, block);
    const NextBlock next{rows_after(block, target.column()), rows_after(block, scores)};
    kernels<MarginKernels>().losses(loss.formula, margins.values, block.count, next, losses);
    margins.weigh_classes(loss.alpha, losses);
  });
}

void margin_derivatives(const BinaryLoss& loss, bool for_newton, const BinaryTarget& target,
                        const Column& scores, const Derivatives& out) {
  require_same_length(target.column(), scores);
  store_derivatives(scores, out, [&](const Block& block, double* first, double* second) {
    const Margins margins(target, scores, block);
    kernels<MarginKernels>().derivatives(loss.formula, for_newton, margins.marks, margins.values,
                                         block.count, first, second);
    margins.weigh_classes(loss.alpha, first);
    margins.weigh_classes(loss.alpha, second);
  });
}

LossTotal binary_cross_entropy(const SoftTarget& target, const Column& probabilities,
                               const Reduction& reduction) {
  require_same_length(column_of(target), probabilities);
  const Reducer reducer(probabilities, reduction.weights);
  return reduce(reducer, reduction, [&](const Block& block, double* losses) {
    run_on_soft_target(kernels<DivergenceKernels>().binary_cross_entropy, target, probabilities,
                       block, losses);
  });
}

LossTotal logit_cross_entropy(const SoftTarget& target, const Column& logits,
                              const Reduction& reduction) {
  require_same_length(column_of(target), logits);
  return reduce({logits, reduction.weights}, reduction, [&](const Block& block, double* losses) {
    run_on_soft_target<require_scores>(kernels<LogitKernels>().binary_cross_entropy, target, logits,
                                       block, losses);
  });
}

void cross_entropy_derivatives(const SoftTarget& target, const Column& probabilities,
                               const Derivatives& out) {
  require_same_length(column_of(target), probabilities);
  store_derivatives(probabilities, out, [&](const Block& block, double* first, double* second) {
    run_on_soft_target(kernels<DivergenceKernels>().binary_derivatives, target, probabilities,
                       block, first, second);
  });
}

LossTotal zero_one(const LabelCodes& truth, const LabelCodes& prediction,
                   const Reduction& reduction) {
  require_same_length(truth.column(), prediction.column());
  const Reducer reducer(truth.column(), reduction.weights);
  return reduce(reducer, reduction, [&](const Block& block, double* losses) {
    alignas(64) Code first[kBlockRows], second[kBlockRows];
    kernels<RowValueKernels>().differ(truth.read(block.begin, block.count, first),
                                      prediction.read(block.begin, block.count, second),
                                      block.count, losses);
  });
}

LossTotal zero_one(const Column& truth, const Column& prediction, double tolerance,
                   const Reduction& reduction) {
  const regression::Targets targets(truth, prediction, reduction.weights);
  std::atomic<bool> is_known_finite = false;  // A difference can also overflow.
  return reduce({truth, reduction.weights}, reduction, [&](const Block& block, double* losses) {
    regression::TargetReader reader(targets);
    const double largest =
        kernels<RegressionKernels>().absolute_residuals(reader.read(0, block), losses);
    if (!std::isfinite(largest) && !is_known_finite) {
      targets.require_finite();
      is_known_finite = true;
    }
    kernels<RowValueKernels>().exceed(tolerance, block.count, losses);
  });
}

}  // namespace metricore::losses
