#include "metricore/metrics/probability/binary_sums.hpp"

#include <atomic>

namespace metricore {

BinarySums sum_binary(BinaryFormula formula, const BinaryTarget& target, const Column& predictions,
                      const std::optional<Column>& weights, double epsilon) {
  require_same_length(target.column(), predictions);
  const Matrix matrix(predictions);
  const Reducer reducer(matrix, weights);
  const auto sum_with = [&](double parameter, const auto& check, const auto& is_wanted) {
    const Totals totals = reducer.sum(3, [&](const Block& block, double* sums) {
      if (!is_wanted()) return;
      alignas(64) float narrow[kBlockRows];
      alignas(64) double buffer[kBlockRows];
      const double* values = read_predictions(matrix, block.begin, block.count, narrow, buffer);
      check(target.sum(formula, parameter, block, values, sums), matrix);
    });
    return BinarySums{totals.sums[0], totals.weight, totals.sums[1], totals.sums[2]};
  };
  const auto always = [] { return true; };

  if (formula == BinaryFormula::hinge) return sum_with(0, require_scores, always);
  if (formula != BinaryFormula::hit) return sum_with(epsilon, require_probabilities, always);
  std::atomic<bool> are_probabilities = true;
  const auto watch_range = [&](Findings findings, const Matrix&) {
    if (findings.not_finite || findings.not_probability) are_probabilities = false;
  };
  const BinarySums at_half = sum_with(0.5, watch_range, [&] { return are_probabilities.load(); });
  return are_probabilities ? at_half : sum_with(0, require_scores, always);
}

}  // namespace metricore
