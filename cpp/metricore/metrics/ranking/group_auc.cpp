#include "metricore/metrics/ranking/group_auc.hpp"

#include <cmath>
#include <utility>

#include "metricore/metrics/ranking/batch_reading.hpp"
#include "metricore/metrics/ranking/scoring.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/exact_share.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::ranking {
namespace {

struct Area {
  double auc;
  double positives;
  double negatives;

  double weight(GroupWeighting weighting) const {
    if (weighting == GroupWeighting::rows) return positives + negatives;
    if (weighting == GroupWeighting::pairs) return positives * negatives;
    return weighting == GroupWeighting::positives ? positives : 1;
  }
};

/// Positives have the gain 1, and negatives 0.
Area counted_area(Items<const double> rows, Ranker& ranker) {
  if (rows.count <= kPairedList) {
    const PairsInOrder pairs = kernels<ListRankKernels>().count_pairs(rows);
    const double negatives = rows.count - pairs.relevant;
    return {pairs.twice / (2 * negatives * pairs.relevant), double(pairs.relevant), negatives};
  }
  WideCount twice_misordered = 0;  // Doubled, so that a tie's half pair stays whole.
  Count positives = 0;
  for (const Tie& tie : ranker.judge(rows, rows.count).ties) {
    const Count negatives_above = tie.above - positives, negatives_tied = tie.size - tie.relevant;
    twice_misordered += WideCount(tie.relevant) * (2 * negatives_above + negatives_tied);
    positives += tie.relevant;
  }
  const Count negatives = rows.count - positives;
  const WideCount twice_pairs = 2 * WideCount(positives) * negatives;
  return {exact_share(twice_pairs - twice_misordered, twice_pairs), double(positives),
          double(negatives)};
}

/// A row's gain is its weight, negated for a negative.
Area weighted_area(Items<const double> rows, Ranker& ranker) {
  const JudgedList list = ranker.judge(rows, rows.count);
  CompensatedSum all_positives, positives, negatives, in_order;
  for (const Tie& tie : list.ties) {
    for (const double gain : list.gains_of(tie)) all_positives.add(std::max(gain, 0.0));
  }
  // In shares of the positives, since a product of two weights can leave the range of doubles.
  const double total = all_positives.value();
  double above = 0;
  for (const Tie& tie : list.ties) {
    for (const double gain : list.gains_of(tie)) positives.add(std::max(gain, 0.0));
    const double no_lower = positives.value() / total;
    const double beating = (std::exchange(above, no_lower) + no_lower) / 2;
    for (const double gain : list.gains_of(tie)) {
      negatives.add(std::max(-gain, 0.0));
      in_order.add(std::max(-gain, 0.0) * beating);
    }
  }
  return {std::min(in_order.value() / negatives.value(), 1.0), total, negatives.value()};
}

/// A group's weight in the mean is a sum or a product of weights, and must itself fit a double.
void require_weights_in_range(const GroupAuc& result) {
  constexpr double kLeastPrecise = 0x1p-960;
  bool has_area = false, has_weight = false;
  for (Count group = 0; group < result.values.size(); ++group) {
    if (!std::isfinite(result.weights[group])) {
      fail("sample_weight gives a group more weight than float64 holds. Scale the weights down.");
    }
    if (std::isnan(result.values[group])) continue;
    has_area = true;
    has_weight |= result.weights[group] >= kLeastPrecise;
  }
  if (has_area && !has_weight) {
    fail("sample_weight gives the groups too little weight for float64. Scale the weights up.");
  }
}

Scratch<std::uint8_t> flag_positives(const BinaryLabels& labels) {
  const Count rows = labels.column.size();
  Scratch<std::uint8_t> flags(rows);
  ThreadPool(rows).run_spans(rows, 32 * kBlockRows, [&](Count first, Count end, int) {
    std::uint64_t bits[kBlockRows / 64];
    for (Count begin = first; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      if (!labels.read(begin, count, bits)) {
        labels.require_valid();
        fail_on_changed_input();
      }
      const Chunk packed = {reinterpret_cast<const std::byte*>(bits), 0, count};
      Column("", ElementType::bit, packed).read(0, count, &flags[begin]);
    }
  });
  return flags;
}

}  // namespace

GroupedLabels::GroupedLabels(const Groups& groups, const BinaryLabels& labels,
                             const std::optional<Column>& weights)
    : groups_(groups),
      is_positive_(flag_positives(labels)),
      labels_(groups, Column(labels.column.name(), std::span<const std::uint8_t>(is_positive_))) {
  if (!weights) return;
  require_same_length(labels.column, *weights);
  weights_.emplace(groups, *weights);
}

GroupAuc GroupedLabels::auc(const Column& scores, GroupWeighting weighting) const {
  require_same_length(labels_.input().column(0), scores);
  const GroupedValues grouped(groups_, scores);
  struct alignas(64) Worker {
    BatchBuffers scores, weights;
    Scratch<double> labels, signed_weights;
    Ranker ranker;
  };
  const ThreadPool pool(groups_.rows());
  std::vector<Worker> workers(pool.size());
  GroupAuc result = {Scratch<double>(groups_.size()), Scratch<double>(groups_.size()), 0, 0};
  pool.run(groups_.batches(), [&](Count batch, int index) {
    Worker& worker = workers[index];
    const double* const ordered = read_scores(grouped, batch, worker.scores);
    const double* gains = labels_.read(batch, worker.labels);
    if (weights_) {
      const Count rows = groups_.rows_in(batch);
      const double* const weights = read_amounts(*weights_, batch, worker.weights);
      std::transform(gains, gains + rows, weights, worker.signed_weights.at_least(rows),
                     [](double label, double weight) { return (2 * label - 1) * weight; });
      gains = worker.signed_weights.data();
    }
    groups_.for_each_in(batch, [&](Count group, Count first, Count count) {
      const Area area = (weights_ ? weighted_area : counted_area)(
          {ordered + first, gains + first, count}, worker.ranker);
      result.values[group] = area.auc;
      const bool has_overflowed = !std::isfinite(area.positives + area.negatives);
      result.weights[group] = has_overflowed ? INFINITY : area.weight(weighting);
    });
  });
  if (weights_) require_weights_in_range(result);
  result.mean = mean_of_defined(result.values, result.weights.data());
  result.skipped = std::ranges::count_if(result.values, [](double auc) { return std::isnan(auc); });
  return result;
}

}  // namespace metricore::ranking
