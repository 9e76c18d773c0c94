#include "metricore/metrics/thresholds/pair_weights.hpp"

#include <cmath>

#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/kernels/ordering/key_ranks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/metrics/thresholds/score_ranges.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/primitives/key_sorter.hpp"

namespace metricore {
namespace {

/// Weighs the pairs of one range after the other, in memory of its own.
template <class Key>
class alignas(64) RangeScale {
 public:
  using Range = typename ScoreRanges<Key>::Range;

  PairWeights weigh(const ScoreRanges<Key>& score_ranges, const Range& range) {
    if (range.is_tie() || range.rows[kPositive] == 0 || range.rows[kNegative] == 0) {
      const double positives = score_ranges.total(range, kPositive);
      const double negatives = score_ranges.total(range, kNegative);
      return {positives, negatives, positives * negatives, positives * negatives};
    }
    const Side smaller = range.rows[kPositive] <= range.rows[kNegative] ? kPositive : kNegative;
    const Side larger = smaller == kPositive ? kNegative : kPositive;
    const auto gather = [&](Side side) {
      const Count size = range.rows[side];
      score_ranges.gather(range, side, keys_.at_least(size + kPadding), weights_.at_least(size));
      return size;
    };
    const double sorted_total = sort(gather(smaller));
    const auto [total, behind, ahead] = place(gather(larger), sorted_total);
    return smaller == kPositive ? PairWeights{sorted_total, total, behind, ahead}
                                : PairWeights{total, sorted_total, ahead, behind};
  }

 private:
  /// Sorts the gathered rows, and returns their weight.
  double sort(Count size) {
    const auto [keys, rows] = sorter_.sort(keys_.data(), size);
    sorted_keys_ = keys;
    double* __restrict const before = weight_before_.at_least(size + 1);
    const double* const weights = weights_.data();
    before[0] = 0;
    for (Count begin = 0; begin < size; begin += kBlockRows) {
      const double base = before[begin];  // Short sums keep the rounding small.
      double in_block = 0;
      for (Count slot = begin, end = std::min(size, begin + kBlockRows); slot < end; ++slot) {
        in_block += weights[rows[slot]];
        before[slot + 1] = base + in_block;
      }
    }
    return before[size];
  }

  /// The weight of the gathered rows, and twice that of the pairs in which they come behind, and
  /// ahead of, the sorted row.
  std::array<double, 3> place(Count size, double sorted_total) const {
    const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
    const auto sum = kernels<PlainSumKernels>().sum;
    const BinLayout<Key>& layout = sorter_.layout();
    const double* const before = weight_before_.data();
    CompensatedSum total, behind, ahead;
    for (Count begin = 0; begin < size; begin += kQueryBlock) {
      const Count count = std::min(kQueryBlock, size - begin);
      Slot bins[kQueryBlock + kPadding], begins[kQueryBlock + kPadding],
          ends[kQueryBlock + kPadding];
      bin_kernels<Key>().assign(layout.bins(), &keys_[begin], count, bins);
      ranks.find_places({sorted_keys_, layout.starts()}, &keys_[begin], bins, count, begins, ends);
      double twice_before[kQueryBlock], twice_after[kQueryBlock];
      for (Count row = 0; row < count; ++row) {
        twice_before[row] = before[begins[row]] + before[ends[row]];
      }
      for (Count row = 0; row < count; ++row)
        twice_after[row] = 2 * sorted_total - twice_before[row];
      total.add(sum(&weights_[begin], nullptr, count));
      behind.add(sum(twice_before, &weights_[begin], count));
      ahead.add(sum(twice_after, &weights_[begin], count));
    }
    return {total.value(), behind.value(), ahead.value()};
  }

  KeySorter<Key> sorter_;
  const Key* sorted_keys_ = nullptr;
  Scratch<Key> keys_;
  Scratch<double> weights_, weight_before_;
};

bool is_safe_total(double total) { return total > 0x1p-200 && total < 0x1p200; }

}  // namespace

std::optional<PairWeights> weigh_pairs(const ScoredRows& rows) {
  const PairWeights pairs = with_key_type(rows.scores.type(), [&]<class Key>(Key) {
    const ThreadPool pool(rows.size(), kSingleRangeRows);
    const ScoreRanges<Key> score_ranges(rows, pool);
    std::vector<RangeScale<Key>> scales(pool.size());
    std::vector<PairWeights> of_range(score_ranges.ranges().size());
    pool.run(std::ssize(of_range), [&](Count range, int worker) {
      of_range[range] = scales[worker].weigh(score_ranges, score_ranges.ranges()[range]);
    });
    PairWeights total;
    for (const PairWeights& lower : of_range) total.append(lower);
    return total;
  });
  const bool is_safe = is_safe_total(pairs.positives) && is_safe_total(pairs.negatives) &&
                       std::isfinite(pairs.twice_right + pairs.twice_wrong);
  return is_safe ? std::optional(pairs) : std::nullopt;
}

}  // namespace metricore
