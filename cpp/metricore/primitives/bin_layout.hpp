#pragma once

// The counting sort behind KeyIndex and KeySorter: about one bin per key, in cache.

#include <algorithm>
#include <bit>

#include "metricore/kernels/ordering/key_bins.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {

inline constexpr Count kBinsPerKey = 2;

template <class Key>
const KeyBinKernelsFor<Key>& bin_kernels() {
  return kernels<KeyBinKernels>();
}

/// The narrowest bins of which `limit` (two or more) cover the extent.
template <class Key>
KeyBins<Key> fit_bins(KeyExtent<Key> extent, Count limit) {
  const auto span = [&extent]() -> std::uint64_t {
    using Unsigned = std::make_unsigned_t<Key>;
    return static_cast<Unsigned>(without_gap(extent.highest, extent.gap)) -
           static_cast<Unsigned>(without_gap(extent.lowest, extent.gap));
  };
  const Key gap = std::exchange(extent.gap, 0);
  const auto bins = static_cast<std::uint64_t>(limit);
  if (span() >= bins) extent.gap = gap;
  const int shift = std::bit_width(span() / bins);
  return {extent, without_gap(extent.lowest, extent.gap), shift,
          static_cast<Slot>(span() >> shift) + 5};
}

template <class Key>
class BinLayout {
 public:
  /// Counts one key or more, in a padded array, into bins that fit them.
  void count(const Key* keys, Count size, Count bins_per_key = kBinsPerKey) {
    size_ = size;
    bins_ = fit_bins(bin_kernels<Key>().extent(keys, size), bins_per_key * size);
    Slot* const bin_of_key = bin_of_key_.at_least(size + kPadding);
    bin_kernels<Key>().assign(bins_, keys, size, bin_of_key);
    Slot* const sizes = borders_.at_least(bins_.count + 2 * kPadding) + 1;
    std::fill_n(sizes - 1, bins_.count + 2 * kPadding, 0);
#pragma GCC unroll 4
    for (Count row = 0; row < size; ++row) ++sizes[bin_of_key[row]];
    kernels<KeyBinKernels>().sizes_to_starts(sizes, bins_.count + 1, 0);
    starts_ = sizes;
  }

  /// Calls `place(row, slot)` for each key, once. Keys of one bin keep their order.
  template <class Place>
  void scatter(Place place) {
    const Slot* const bin_of_key = bin_of_key_.data();
    Slot* const next = starts_;
#pragma GCC unroll 4
    for (Count row = 0, size = size_; row < size; ++row) place(row, next[bin_of_key[row]]++);
    --starts_;  // Placing the keys has advanced each entry to the start of the next bin.
  }

  /// Calls `visit(start, size)` for each bin of more than `limit` keys, after `scatter`.
  template <class Visit>
  void for_each_crowded(Slot limit, Visit visit) {
    Slot* const crowded = bin_of_key_.data();
    const Count found = kernels<KeyBinKernels>().find_crowded(starts_, bins_.count, limit, crowded);
    for (Count index = 0; index < found; ++index) {
      const Slot* const borders = starts_ + crowded[index];
      visit(borders[0], borders[1] - borders[0]);
    }
  }

  const KeyBins<Key>& bins() const { return bins_; }

  /// Whether each bin holds a single key value.
  bool has_bin_per_value() const { return bins_.shift == 0 && bins_.extent.gap == 0; }

  /// Bin b holds the slots from `starts()[b]` up to `starts()[b + 1]`.
  const Slot* starts() const { return starts_; }

 private:
  Count size_ = 0;
  KeyBins<Key> bins_{};
  Scratch<Slot> bin_of_key_, borders_;
  Slot* starts_ = nullptr;
};

}  // namespace metricore
