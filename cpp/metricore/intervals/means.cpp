#include "metricore/intervals/means.hpp"

#include <cmath>

#include "metricore/kernels/row_terms.hpp"
#include "metricore/probability/predictions.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::intervals {
namespace {

/// Calls `visit(begin, count)` for each block, from several threads.
template <class Visit>
void for_each_block(Count rows, const Visit& visit) {
  Team(rows).run_spans(rows, 32 * kBlockRows, [&](Count begin, Count end, int) {
    for (; begin < end; begin += kBlockRows) visit(begin, std::min(kBlockRows, end - begin));
  });
}

}  // namespace

void write_losses(const regression::Targets& targets, RegressionLoss loss, double* out) {
  const double share = 1.0 / static_cast<double>(targets.outputs());
  for_each_block(targets.rows(), [&](Count begin, Count count) {
    regression::TargetReader reader(targets);
    alignas(64) double losses[kBlockRows];
    std::fill_n(out + begin, count, 0);
    for (Count output = 0; output < targets.outputs(); ++output) {
      const TargetRows rows = reader.read(output, {begin, count, nullptr, 0});
      kernels<RegressionKernels>().write_losses(rows, loss, losses);
      for (Count row = 0; row < count; ++row) out[begin + row] += share * losses[row];
    }
  });
}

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
  const auto sum_pulls = [&](double center, double scale) {
    return reducer.sum(kPullSums, [&](const Block& block, double* sums) {
      alignas(64) double buffer[kBlockRows], baseline_buffer[kBlockRows];
      const TermRows rows = {block.read(terms, buffer),
                             read_optional(baseline, block.begin, block.count, baseline_buffer),
                             block.weights, block.count};
      kernels<RowTermKernels>().sum_pulls(rows, center, scale, sums);
    });
  };
  const Totals plain = sum_pulls(0, 1);
  const double squares = sum_pulls(plain.mean(kPulls), 1 / plain.weight).sums[kSquaredPulls];
  const double rows = plain.sums[kRowsWithWeight];
  return {rows < 2 ? NAN : squares * rows / (rows - 1), static_cast<Count>(rows)};
}

}  // namespace metricore::intervals
