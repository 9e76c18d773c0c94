#include "metricore/primitives/key_index.hpp"

#include <limits>

#include "metricore/kernels/ordering/key_ranks.hpp"

namespace metricore {

constexpr Count kMostDominantBins = 12;

template <class Key>
void KeyIndex<Key>::assign(const Key* keys, Count count, Count bins_per_key) {
  dominant_.clear();
  layout_.count(keys, count, bins_per_key);
  if (layout_.has_bin_per_value()) return;
  Key* const binned = keys_.at_least(count + kPadding);
  layout_.scatter([=](Count row, Slot slot) { binned[slot] = keys[row]; });
  std::fill_n(binned + count, kPadding, std::numeric_limits<Key>::max());

  std::size_t used = 0;
  layout_.for_each_crowded(kScannedBinLimit, [&](Slot start, Slot size) {
    const KeyExtent<Key> extent = bin_kernels<Key>().extent(binned + start, size);
    if (size >= count / kMostDominantBins) dominant_.push_back({extent, start, size});
    Key note = kOneTie;
    if (extent.lowest != extent.highest) {
      if (used == crowded_.size()) crowded_.emplace_back();
      crowded_[used].assign(binned + start, size);
      note = static_cast<Key>(used++);
    }
    binned[start + kNoteSlot] = note;
  });
  std::ranges::sort(dominant_, std::greater{}, &Dominant::size);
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
    const Key note = keys[start + kNoteSlot], tie = keys[start];
    if (note == kOneTie) return rank + (end - start) * ((tie < query) + (tie <= query));
    index = &index->crowded_[note];
  }
}

template <class Key>
Count KeyIndex<Key>::twice_ranks_in_block(const Key* queries, Count count) const {
  const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
  Key picked[kQueryBlock + kPadding], rest[kQueryBlock + kPadding];
  Count sum = 0;
  for (const auto& [extent, start, size] : dominant_) {
    const Count found =
        ranks.set_aside(queries, count, extent.lowest, extent.highest, picked, rest);
    const Key note = keys_[start + kNoteSlot];
    sum += 2 * found * start;
    sum += note == kOneTie ? found * size : crowded_[note].twice_ranks_in_block(picked, found);
    queries = rest, count -= found;
  }

  Slot bins[kQueryBlock + kPadding];
  bin_kernels<Key>().assign(layout_.bins(), queries, count, bins);
  const Slot* const starts = layout_.starts();
  if (layout_.has_bin_per_value()) {
#pragma GCC unroll 4
    for (Count row = 0; row < count; ++row) sum += starts[bins[row]] + starts[bins[row] + 1];
    return sum;
  }
  Key* end = picked;
  sum += ranks.twice_ranks({keys_.data(), starts}, queries, bins, count, &end);
  for (const Key* query = picked; query < end; ++query) sum += twice_rank(*query);
  return sum;
}

template <class Key>
WideCount KeyIndex<Key>::twice_ranks(const Key* queries, Count count) const {
  WideCount total = 0;
  for (Count begin = 0; begin < count; begin += kQueryBlock) {
    total += twice_ranks_in_block(queries + begin, std::min(kQueryBlock, count - begin));
  }
  return total;
}

template class KeyIndex<std::int32_t>;
template class KeyIndex<std::int64_t>;

}  // namespace metricore
