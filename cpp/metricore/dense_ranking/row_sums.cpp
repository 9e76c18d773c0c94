#include "metricore/dense_ranking/row_sums.hpp"

#include <vector>

#include "metricore/dense_ranking/measures.hpp"
#include "metricore/kernels/plain_sum.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

/// `measure(ranker, items)` gives the value of one row.
template <class Measure>
Totals sum_over_rows(const DenseLists& lists, const Weights& weights, const Measure& measure) {
  struct alignas(64) Worker {
    DenseLists::Buffers buffers;
    Ranker ranker;
  };
  const Reducer reducer(lists.scores(), weights);
  // Here scikit-learn treats weights that are all zero as any others that add up to zero.
  if (weights && find_bad_rows(*weights, [](double weight) { return weight != 0; }).count == 0) {
    throw CancellingWeights();
  }
  std::vector<Worker> workers(reducer.workers());
  const Count width = lists.scores().columns();
  return reducer.sum(1, [&](const Block& block, double* sum) {
    Worker& worker = workers[block.worker];
    const double* gains = lists.read_gains(block, worker.buffers);
    const double* scores = lists.read_scores(block, worker.buffers);
    double values[kBlockRows];
    for (Count row = 0; row < block.count; ++row) {
      values[row] = measure(worker.ranker, {scores + row * width, gains + row * width, width});
    }
    *sum = kernels<PlainSumKernels>().sum(values, block.weights, block.count);
  });
}

}  // namespace

Totals sum_dcg(const Matrix& gains, const Matrix& scores, const Weights& weights, Count depth,
               EqualScores equal) {
  const DenseLists lists(gains, scores, GainRule::any);
  const Discounts discounts(std::min(depth, scores.columns()));
  return sum_over_rows(lists, weights, [&](Ranker& ranker, Items<const double> items) {
    return discounted_gain(ranker.judge(items, depth, equal), discounts);
  });
}

Totals sum_ndcg(const Matrix& gains, const Matrix& scores, const Weights& weights, Count depth,
                EqualScores equal) {
  const DenseLists lists(gains, scores, GainRule::not_negative);
  const Discounts discounts(std::min(depth, scores.columns()));
  return sum_over_rows(lists, weights, [&](Ranker& ranker, Items<const double> items) {
    const double gain = discounted_gain(ranker.judge(items, depth, equal), discounts);
    if (gain == 0) return 0.0;
    const Items<const double> by_gain = {items.gains, items.gains, items.count};
    // Ties in the one sum and not in the other may round apart.
    return std::min(gain / discounted_gain(ranker.judge(by_gain, depth), discounts), 1.0);
  });
}

Totals sum_label_measure(const DenseLists::Gains& labels, const Matrix& scores,
                         const Weights& weights, double (*measure)(const JudgedList&)) {
  const DenseLists lists(labels, scores, GainRule::indicator);
  return sum_over_rows(lists, weights, [&](Ranker& ranker, Items<const double> items) {
    return measure(ranker.judge(items, items.count));
  });
}

}  // namespace metricore::ranking
