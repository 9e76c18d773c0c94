#include "metricore/primitives/key_index.hpp"

#include <limits>

#include "metricore/kernels/key_ranks.hpp"

namespace metricore {

template <class Key>
void KeyIndex<Key>::assign(const Key* keys, Count count) {
  layout_.count(keys, count);
  if (layout_.has_bin_per_value()) return;
  Key* const binned = keys_.at_least(count + kPadding);
  layout_.deal([=](Count row, Slot slot) { binned[slot] = keys[row]; });
  std::fill_n(binned + count, kPadding, std::numeric_limits<Key>::max());

  std::size_t used = 0;
  layout_.for_each_crowded(kScannedBinLimit, [&](Slot start, Slot size) {
    if (used == crowded_.size()) crowded_.emplace_back();
    crowded_[used].assign(binned + start, size);
    // Past the reach of the windows of lower bins, which must see this bin's keys.
    binned[start + kWindow] = static_cast<Key>(used++);
  });
}

template <class Key>
Count KeyIndex<Key>::twice_rank(Key query) const {
  const KeyIndex* index = this;
  for (Count rank = 0;;) {
    const BinLayout<Key>& layout = index->layout_;
    const Slot* borders = layout.starts() + bin_of<std::make_unsigned_t<Key>>(layout.bins(), query);
    const Count start = borders[0], end = borders[1];
    if (layout.has_bin_per_value()) return rank + start + end;
    rank += 2 * start;
    const Key* const keys = index->keys_.data();
    if (end - start <= kScannedBinLimit) {
      for (Count slot = start; slot < end; ++slot) {
        rank += (keys[slot] < query) + (keys[slot] <= query);
      }
      return rank;
    }
    index = &index->crowded_[keys[start + kWindow]];
  }
}

template <class Key>
WideCount KeyIndex<Key>::twice_ranks(const Key* queries, Count count) const {
  const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
  const Slot* const starts = layout_.starts();
  Slot bins[kQueryBlock + kPadding];
  Key unsettled[kQueryBlock];
  WideCount total = 0;
  for (Count begin = 0; begin < count; begin += kQueryBlock) {
    const Count size = std::min(kQueryBlock, count - begin);
    bin_kernels<Key>().assign(layout_.bins(), queries + begin, size, bins);
    Count sum = 0;
    if (layout_.has_bin_per_value()) {
      for (Count row = 0; row < size; ++row) sum += starts[bins[row]] + starts[bins[row] + 1];
    } else {
      Key* end = unsettled;
      sum = ranks.twice_ranks({keys_.data(), starts}, queries + begin, bins, size, &end);
      for (const Key* query = unsettled; query < end; ++query) sum += twice_rank(*query);
    }
    total += sum;
  }
  return total;
}

template class KeyIndex<std::int32_t>;
template class KeyIndex<std::int64_t>;

}  // namespace metricore
