#include "metricore/analysis/intervals/means.hpp"

#include "metricore/kernels/intervals/row_terms.hpp"
#include "metricore/metrics/probability/predictions.hpp"
#include "metricore/primitives/reducer.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::intervals {
void write_losses(const Column& marks, const Column& predictions, BinaryFormula formula,
                  double* out) {
  require_same_length(marks, predictions);
  for_each_block(marks.size(), [&](Count begin, Count count) {
    alignas(64) double mark_buffer[kBlockRows], buffer[kBlockRows], losses[kBlockRows];
    kernels<RowTermKernels>().binary_losses(formula, kFullEpsilon,
                                            marks.read(begin, count, mark_buffer),
                                            predictions.read(begin, count, buffer), count, losses);
    std::copy_n(losses, count, out + begin);
  });
}

void pool_clusters(const Column& terms, const std::optional<Column>& weights,
                   const Numbering& clusters, double* means, double* cluster_weights) {
  require_same_length(terms, clusters.codes);
  if (weights) require_same_length(terms, *weights);
  // Terms are summed as offsets from their cluster's first, so that equal ones have an exact mean.
  struct Pool {
    double first, offsets, weight;
  };
  std::vector<Pool> pools(clusters.count);
  for (Count begin = 0; begin < terms.size(); begin += kBlockRows) {
    const Count count = std::min(kBlockRows, terms.size() - begin);
    double term_buffer[kBlockRows], weight_buffer[kBlockRows];
    std::int32_t code_buffer[kBlockRows];
    const double* const values = terms.read(begin, count, term_buffer);
    const double* const given = read_optional(weights, begin, count, weight_buffer);
    const std::int32_t* const codes = clusters.codes.read(begin, count, code_buffer);
    for (Count row = 0; row < count; ++row) {
      __builtin_prefetch(&pools[clusters.checked(codes[std::min(row + kRowsAhead, count - 1)])], 1);
      Pool& pool = pools[clusters.checked(codes[row])];
      const double weight = given ? given[row] : 1;
      if (pool.weight == 0) pool.first = values[row];
      pool.offsets += weight * (values[row] - pool.first);
      pool.weight += weight;
    }
    poll_interrupt();
  }
  for (const auto& [first, offsets, weight] : pools) {
    *means++ = weight > 0 ? first + offsets / weight : 0;
    *cluster_weights++ = weight;
  }
}

MeanSpread spread_of_mean(const Column& terms, const std::optional<Column>& baseline,
                          const std::optional<Column>& weights) {
  if (baseline) require_same_length(terms, *baseline);
  const Reducer reducer(terms, weights);
  const auto sum_influences = [&](double center, double scale) {
    return reducer.sum(kInfluenceSums, [&](const Block& block, double* sums) {
      alignas(64) double buffer[kBlockRows], baseline_buffer[kBlockRows];
      const TermRows rows = {block.read(terms, buffer),
                             read_optional(baseline, block.begin, block.count, baseline_buffer),
                             block.weights, block.count};
      kernels<RowTermKernels>().sum_influences(rows, center, scale, sums);
    });
  };
  const Totals plain = sum_influences(0, 1);
  const double mean = plain.mean(kInfluences);
  const Totals centered = sum_influences(mean, 1 / plain.weight);
  return {mean, centered.sums[kSquaredInfluences], centered.sums[kWeightedInfluences]};
}

}  // namespace metricore::intervals
