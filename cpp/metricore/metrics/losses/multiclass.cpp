#include "metricore/metrics/losses/multiclass.hpp"

#include "metricore/kernels/losses/class_margins.hpp"
#include "metricore/kernels/losses/margin_losses.hpp"
#include "metricore/kernels/losses/row_values.hpp"
#include "metricore/metrics/probability/class_rows.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::losses {
namespace {

/// Rows that should be distributions.
class Distributions {
 public:
  Distributions(const Matrix& matrix, const Reducer& reducer)
      : precision(precision_of(matrix)), reader(matrix, reducer), matrix_(matrix) {}

  void act_on(Findings findings, const Block& block, ClassRows rows) {
    require_probabilities(findings, matrix_);
    if (findings.unnormalized) unnormalized.look_in(block.begin, rows, precision.sum_tolerance);
  }

  const Precision precision;
  const RowReader reader;
  FirstUnnormalized unnormalized;

 private:
  const Matrix& matrix_;
};

}  // namespace

LossTotal multiclass_focal(const LabelCodes& truth, const Matrix& logits, double gamma,
                           std::span<const double> alphas, const Reduction& reduction) {
  require_column_per_class(truth, logits);
  const Reducer reducer = reducer_for(logits, reduction.weights);
  const RowReader reader(logits, reducer);
  return reduce(reducer, reduction, [&](const Block& block, double* losses) {
    alignas(64) Code codes[kBlockRows];
    truth.read(block.begin, block.count, codes);
    require_class_logits(kernels<ClassMarginKernels>().of_logits(codes, reader.read(block), losses),
                         logits);
    kernels<MarginKernels>().losses({MarginLoss::focal, gamma}, losses, block.count, {}, losses);
    if (alphas.empty()) return;
    alignas(64) double factors[kBlockRows];
    for (Count row = 0; row < block.count; ++row) factors[row] = alphas[codes[row]];
    kernels<RowValueKernels>().weigh(factors, block.count, losses);
  });
}

LossTotal class_cross_entropy(const LabelCodes& truth, const Matrix& probabilities,
                              const Reduction& reduction) {
  require_column_per_class(truth, probabilities);
  const Reducer reducer = reducer_for(probabilities, reduction.weights);
  Distributions q(probabilities, reducer);
  LossTotal total = reduce(reducer, reduction, [&](const Block& block, double* losses) {
    alignas(64) Code codes[kBlockRows];
    const ClassRows rows = q.reader.read(block);
    const Findings findings = kernels<DivergenceKernels>().class_cross_entropy(
        truth.read(block.begin, block.count, codes), rows, q.precision, losses);
    q.act_on(findings, block, rows);
  });
  total.unnormalized_prediction = q.unnormalized.row();
  return total;
}

LossTotal divergence(Divergence kind, const Matrix& truth, const Matrix& probabilities,
                     const Reduction& reduction) {
  require_same_shape(truth, probabilities);
  const Reducer reducer = reducer_for(probabilities, reduction.weights);
  Distributions p(truth, reducer), q(probabilities, reducer);
  LossTotal total = reduce(reducer, reduction, [&](const Block& block, double* losses) {
    const ClassRows p_rows = p.reader.read(block), q_rows = q.reader.read(block);
    const PairFindings findings = kernels<DivergenceKernels>().between_rows(
        kind, p_rows, p.precision, q_rows, q.precision, losses);
    p.act_on(findings.truth, block, p_rows);
    q.act_on(findings.prediction, block, q_rows);
  });
  total.unnormalized_truth = p.unnormalized.row();
  total.unnormalized_prediction = q.unnormalized.row();
  return total;
}

}  // namespace metricore::losses
