#include "metricore/metrics/thresholds/scored_rows.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/ordering/key_bins.hpp"
#include "metricore/kernels/thresholds/row_blocks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

ScoredRows::ScoredRows(const BinaryLabels& labels_, const Column& scores_,
                       const std::optional<Column>& weights_)
    : labels(labels_), scores(scores_), weights(weights_) {
  require_same_length(labels.column, scores);
  if (weights) require_same_length(labels.column, *weights);
  require_rows(labels.column);
}

void ScoredRows::fail_on_bad_values() const {
  labels.require_valid();
  require_finite(scores);
  if (weights) require_finite(*weights);
  fail_on_changed_input();
}

template <class Key>
void ClassSplit<Key>::read(const ScoredRows& rows, Count begin, Count end) {
  const BlockKernels& table = kernels<BlockKernels>();
  const ChoiceKernelsFor<Key>& key_choice = table;
  const ChoiceKernelsFor<double>& weight_choice = table;
  for (const Side side : kSides) {
    of[side].size = 0;
    of[side].keys.at_least(end - begin + kPadding);
    if (rows.weights) of[side].weights.at_least(end - begin + kPadding);
  }

  constexpr Count kWords = kBlockRows / 64;
  alignas(64) Key keys[kBlockRows + kPadding];
  double weight_buffer[kBlockRows];
  std::uint64_t is_positive[kWords] = {}, has_weight[kWords], chosen[kWords];
  std::fill_n(has_weight, kWords, ~std::uint64_t{0});
  for (; begin < end; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, end - begin);
    bool valid = rows.labels.read(begin, count, is_positive);
    valid &= read_keys(rows.scores, begin, count, keys);
    const double* weights = nullptr;
    if (rows.weights) {
      weights = rows.weights->read(begin, count, weight_buffer);
      const WeightFlags flags = table.inspect_weights(weights, count, has_weight);
      valid &= flags.all_finite;
      saw_negative_weight |= flags.any_negative;
    }
    if (!valid) rows.fail_on_bad_values();

    for (const Side side : kSides) {
      const std::uint64_t flip = side == kPositive ? 0 : ~std::uint64_t{0};
      for (Count word = 0; word < kWords; ++word) {
        chosen[word] = (is_positive[word] ^ flip) & has_weight[word];
      }
      OneClass& kept = of[side];
      if (weights) weight_choice.choose(weights, chosen, count, &kept.weights[kept.size]);
      kept.size += key_choice.choose(keys, chosen, count, &kept.keys[kept.size]);
    }
  }
}

template struct ClassSplit<std::int32_t>;
template struct ClassSplit<std::int64_t>;

}  // namespace metricore
