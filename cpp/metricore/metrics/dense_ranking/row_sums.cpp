#include "metricore/metrics/dense_ranking/row_sums.hpp"

#include <vector>

#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/kernels/dense_ranking/coverage.hpp"
#include "metricore/metrics/ranking/measures.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

/// `measure(tools, items)` gives the value of one row.
template <class Measure>
Totals sum_over_rows(const DenseLists& lists, const Weights& weights, const Measure& measure) {
  struct alignas(64) Worker {
    DenseLists::Buffers buffers;
    ListTools tools;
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
      values[row] = measure(worker.tools, {scores + row * width, gains + row * width, width});
    }
    *sum = kernels<PlainSumKernels>().sum(values, block.weights, block.count);
  });
}

}  // namespace

Totals sum_dcg(const Matrix& gains, const Matrix& scores, const Weights& weights, Count depth,
               Ties ties) {
  const DenseLists lists(gains, scores, GainRule::any);
  const Discounts discounts(std::min(depth, scores.columns()));
  return sum_over_rows(lists, weights, [&](ListTools& tools, Items<const double> items) {
    const JudgedList list = tools.breaker.apply(tools.ranker.judge(items, depth), ties, depth);
    return discounted_gain(list, depth, Gain::linear, discounts);
  });
}

Totals sum_ndcg(const Matrix& gains, const Matrix& scores, const Weights& weights, Count depth,
                Ties ties) {
  const DenseLists lists(gains, scores, GainRule::not_negative);
  const Discounts discounts(std::min(depth, scores.columns()));
  return sum_over_rows(lists, weights, [&](ListTools& tools, Items<const double> items) {
    const JudgedList list = tools.ranker.judge(items, depth);
    if (list.ties.empty()) return 0.0;
    const double highest = kernels<ListRankKernels>().summarize(items.gains, items.count).highest;
    const auto ideal = tools.ideal.top({items.gains, items.gains + items.count}, highest, depth);
    return normalized_gain(tools.breaker.apply(list, ties, depth),
                           ideal_gain(ideal, depth, Gain::linear, discounts), depth, Gain::linear,
                           discounts);
  });
}

Totals sum_coverage(const DenseLists::Gains& labels, const Matrix& scores, const Weights& weights) {
  const DenseLists lists(labels, scores, GainRule::indicator);
  const auto covered = kernels<CoverageKernels>().covered;
  return sum_over_rows(lists, weights, [&](ListTools&, Items<const double> items) {
    return covered(items.scores, items.gains, items.count);
  });
}

Totals sum_label_measure(const DenseLists::Gains& labels, const Matrix& scores,
                         const Weights& weights, double (*measure)(const JudgedList&)) {
  const DenseLists lists(labels, scores, GainRule::indicator);
  return sum_over_rows(lists, weights, [&](ListTools& tools, Items<const double> items) {
    return measure(tools.ranker.judge(items, items.count));
  });
}

}  // namespace metricore::ranking
