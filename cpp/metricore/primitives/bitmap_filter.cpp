#include "metricore/primitives/bitmap_filter.hpp"

#include <limits>

#include "metricore/kernels/ordering/key_ranks.hpp"
#include "metricore/primitives/key_sorter.hpp"

namespace metricore {
namespace {

constexpr Count kFilterBinsPerKey = 32;
constexpr Count kMostFilteredKeys = 65'535;

}  // namespace

template <class Key>
BitmapFilter<Key>::BitmapFilter(const Key* keys, Count count, Ties ties)
    : sorted_(count + kPadding) {
  KeySorter<Key> sorter;
  const Key* const sorted = sorter.sort(keys, count).keys;
  Key* const end = ties == Ties::merge ? std::unique_copy(sorted, sorted + count, sorted_.data())
                                       : std::copy_n(sorted, count, sorted_.data());
  std::fill_n(end, kPadding, std::numeric_limits<Key>::max());
  count_ = static_cast<Slot>(end - sorted_.data());
  if (count_ > kMostFilteredKeys || !take_bins()) index_.emplace().assign(sorted_.data(), count_);
}

template <class Key>
bool BitmapFilter<Key>::take_bins() {
  const Count count = count_;
  bins_ = fit_bins(bin_kernels<Key>().extent(sorted_.data(), count), kFilterBinsPerKey * count);
  const Scratch<Slot> own_bins(count + kPadding);
  bin_kernels<Key>().assign(bins_, sorted_.data(), count, own_bins.data());

  words_ = Scratch<std::uint32_t>((bins_.count + count) / kBinsPerFilterWord + 1);
  std::ranges::fill(words_, 0);
  Count moved = 0, moved_far = 0;
  Slot first_free = 0;
  for (Count key = 0; key < count; ++key) {
    const Slot bin = std::max(own_bins[key], first_free);
    moved += bin != own_bins[key];
    moved_far += bin - own_bins[key] >= kWindow;
    words_[bin / kBinsPerFilterWord] |= 1u << bin % kBinsPerFilterWord;
    first_free = bin + 1;
  }
  std::uint32_t taken = 0;
  for (std::uint32_t& word : words_) {
    word = taken << kBinsPerFilterWord | word;
    taken += std::popcount(static_cast<std::uint16_t>(word));
  }
  return moved <= count / 4 && moved_far <= count / 64;
}

template <class Key>
template <class Visit>
void BitmapFilter<Key>::for_each_block(const Key* queries, Count count, const Visit& visit) const {
  for (Count begin = 0; begin < count; begin += kQueryBlock) {
    const Count size = std::min(kQueryBlock, count - begin);
    alignas(64) Slot bins[kQueryBlock + kPadding];
    bin_kernels<Key>().assign(bins_, queries + begin, size, bins);
    visit(FilteredKeys<Key>{sorted_.data(), count_, words_.data()}, queries + begin, bins, size);
  }
}

template <class Key>
WideCount BitmapFilter<Key>::twice_ranks(const Key* queries, Count count) const {
  if (index_) return index_->twice_ranks(queries, count);
  const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
  WideCount total = 0;
  for_each_block(queries, count, [&](auto... block) { total += ranks.filter(block...); });
  return total;
}

template <class Key>
void BitmapFilter<Key>::count_ranks(const Key* queries, Count count, Slot* counts) const {
  if (index_) {
    for (Count row = 0; row < count; ++row) ++counts[index_->twice_rank(queries[row])];
    return;
  }
  const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
  for_each_block(queries, count, [&](auto... block) { ranks.count_filtered(block..., counts); });
}

template class BitmapFilter<std::int32_t>;
template class BitmapFilter<std::int64_t>;

}  // namespace metricore
