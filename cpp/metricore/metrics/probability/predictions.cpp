#include "metricore/metrics/probability/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "metricore/kernels/common/widening.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

Precision precision_of(const Matrix& probabilities, std::optional<double> epsilon) {
  if (!epsilon) return {kFullEpsilon, rounding_tolerance(probabilities.columns())};
  const ElementType type = probabilities.type();
  double own = kFullEpsilon;
  if (type == ElementType::float16) own = 0x1p-10;
  // NumPy has no bfloat16, so its users know it as float32.
  if (type == ElementType::float32 || type == ElementType::bfloat16) own = 0x1p-23;
  return {*epsilon, std::sqrt(own) + 1e-8};
}

const double* read_predictions(const Matrix& predictions, Count begin, Count count, float* narrow,
                               double* buffer) {
  if (predictions.type() != ElementType::float32)
    return predictions.read_rows(begin, count, buffer);
  kernels<WideningKernels>().from_floats(predictions.read_rows(begin, count, narrow),
                                         count * predictions.columns(), buffer);
  return buffer;
}

void require_scores(Findings findings, const Matrix& scores) {
  if (!findings.not_finite) return;
  require_finite(scores);
  fail_on_changed_input();
}

void require_class_logits(Findings findings, const Matrix& logits) {
  if (!findings.not_finite) return;
  require_no_nan(logits);
  find_bad_cells(logits, [](double value) {
    return value == INFINITY;
  }).fail_if_any(logits, "infinite", "Only -inf has a meaning: it masks a class.");
  BadRows masked;
  std::vector<double> buffer(logits.columns());
  for (Count row = 0; row < logits.rows(); ++row) {
    const double* values = logits.read_rows(row, 1, buffer.data());
    if (*std::max_element(values, values + logits.columns()) == -INFINITY) masked.add(row);
  }
  masked.fail_if_any(logits.name(), "fully masked", "Leave each row a class that is not -inf.");
  fail_on_changed_input();
}

void require_probabilities(Findings findings, const Matrix& probabilities) {
  if (!findings.not_finite && !findings.not_probability) return;
  require_finite(probabilities);
  find_bad_cells(probabilities, [](double value) { return value < 0 || value > 1; })
      .fail_if_any(probabilities, "out-of-range",
                   "Pass probabilities from 0 to 1; raw scores need a sigmoid or a softmax first.");
  fail_on_changed_input();
}

}  // namespace metricore
