#include "metricore/kernels/intervals/row_terms.hpp"

#include "metricore/kernels/probability/loss_terms.hpp"

namespace metricore {
namespace {

using namespace simd;

Doubles binary_loss(BinaryFormula formula, double epsilon, Doubles mark, Doubles prediction) {
  if (formula == BinaryFormula::hinge) return hinge(mark > 0.0 ? prediction : -prediction);
  if (formula == BinaryFormula::squared_error) return (mark - prediction) * (mark - prediction);
  const Doubles p = clip(prediction, epsilon);
  return Likelihood{mark > 0.0 ? p : 1.0 - p, mark > 0.0 ? 1.0 - p : p}.log_loss();
}

[[gnu::flatten]] void write_binary_losses(BinaryFormula formula, double epsilon,
                                          const double* marks, const double* predictions,
                                          Count count, double* out) {
  for_each_row_vector(count, [&](auto rows) {
    store(out + rows.row, binary_loss(formula, epsilon, rows(marks), rows(predictions)));
  });
}

void sum_block_influences(TermRows rows, double center, double scale, double* sums) {
  sum_rows<kInfluenceSums>(rows.count, sums, [=](auto read) {
    const Doubles term = read(rows.values) - (rows.baseline ? read(rows.baseline) : Doubles{});
    const Doubles share = scale * (rows.weights ? read(rows.weights) : splat(1.0));
    const Doubles influence = share * (term - center);
    return Terms<kInfluenceSums>{{influence, influence * influence, influence * share}};
  });
}

}  // namespace

const RowTermKernels RowTermKernels::METRICORE_LEVEL = {write_binary_losses, sum_block_influences};

}  // namespace metricore
