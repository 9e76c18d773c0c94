#include "metricore/metrics/thresholds/scored_rows.hpp"

#include "metricore/columns/checks.hpp"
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
void KeyedBlock<Key>::read(const ScoredRows& rows, Count begin, Count count) {
  bool valid = rows.labels.read(begin, count, is_positive.data());
  valid &= read_keys(rows.scores, begin, count, keys);
  if (rows.weights) {
    weights = rows.weights->read(begin, count, weight_buffer_);
    const WeightFlags flags =
        kernels<BlockKernels>().inspect_weights(weights, count, is_kept.data());
    valid &= flags.all_finite;
    saw_negative_weight |= flags.any_negative;
  }
  if (!valid) rows.fail_on_bad_values();
}

template <class Key>
Count KeyedBlock<Key>::choose(Side side, Count count, Key* chosen_keys,
                              double* chosen_weights) const {
  const BlockKernels& table = kernels<BlockKernels>();
  const ChoiceKernelsFor<Key>& key_choice = table;
  const ChoiceKernelsFor<double>& weight_choice = table;
  const std::uint64_t flip = side == kPositive ? 0 : ~std::uint64_t{0};
  Bits chosen;
  for (std::size_t word = 0; word < chosen.size(); ++word) {
    chosen[word] = (is_positive[word] ^ flip) & is_kept[word];
  }
  if (weights) weight_choice.choose(weights, chosen.data(), count, chosen_weights);
  return key_choice.choose(keys, chosen.data(), count, chosen_keys);
}

template struct KeyedBlock<std::int32_t>;
template struct KeyedBlock<std::int64_t>;

template <class Key>
void ClassSplit<Key>::read(const ScoredRows& rows, Count begin, Count end) {
  for (const Side side : kSides) {
    of[side].size = 0;
    of[side].keys.at_least(end - begin + kPadding);
    if (rows.weights) of[side].weights.at_least(end - begin + kPadding);
  }

  KeyedBlock<Key> block;
  for (; begin < end; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, end - begin);
    block.read(rows, begin, count);
    for (const Side side : kSides) {
      auto& [keys, weights, size] = of[side];
      size += block.choose(side, count, &keys[size], rows.weights ? &weights[size] : nullptr);
    }
  }
  saw_negative_weight |= block.saw_negative_weight;
}

template struct ClassSplit<std::int32_t>;
template struct ClassSplit<std::int64_t>;

}  // namespace metricore
