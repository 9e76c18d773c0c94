#include "metricore/primitives/bitmap_filter.hpp"

#include "metricore/kernels/ordering/key_ranks.hpp"
#include "metricore/primitives/key_sorter.hpp"

namespace metricore {
namespace {

constexpr Count kFilterBinsPerKey = 32;
constexpr Count kMostFilteredKeys = 65'535;

}  // namespace

template <class Key>
BitmapFilter<Key>::BitmapFilter(const Key* keys, Count count) {
  if (count > kMostFilteredKeys || !take_bins(keys, count)) index_.emplace().assign(keys, count);
}

template <class Key>
bool BitmapFilter<Key>::take_bins(const Key* keys, Count count) {
  bins_ = fit_bins(bin_kernels<Key>().extent(keys, count), kFilterBinsPerKey * count);
  count_ = static_cast<Slot>(count);
  std::copy_n(KeySorter<Key>().sort(keys, count).keys, count + kPadding,
              sorted_.at_least(count + kPadding));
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
WideCount BitmapFilter<Key>::twice_ranks(const Key* queries, Count count) const {
  if (index_) return index_->twice_ranks(queries, count);
  const RankKernelsFor<Key>& ranks = kernels<RankKernels>();
  WideCount total = 0;
  for (Count begin = 0; begin < count; begin += kQueryBlock) {
    const Count size = std::min(kQueryBlock, count - begin);
    alignas(64) Slot bins[kQueryBlock + kPadding];
    bin_kernels<Key>().assign(bins_, queries + begin, size, bins);
    total += ranks.filter({sorted_.data(), count_, words_.data()}, queries + begin, bins, size);
  }
  return total;
}

template class BitmapFilter<std::int32_t>;
template class BitmapFilter<std::int64_t>;

}  // namespace metricore
