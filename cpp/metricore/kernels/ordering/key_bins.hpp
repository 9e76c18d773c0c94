#pragma once

// Keys are signed integers of 32 or 64 bits that stand for values in order. Everything that orders
// them starts by scattering them into bins of equal width.

#include <cstdint>
#include <type_traits>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// A place in a cache-sized array.
using Slot = std::uint32_t;

/// Kernels work in whole vectors: arrays of ours have this many spare elements at the end.
inline constexpr Count kPadding = 32;

template <class Key>
struct KeyExtent {
  Key lowest;
  Key highest;
  Key gap;  // No key but zero lies in [-gap, gap].
};

/// Bin 0 is for keys below the extent, and the last bin for keys above it. The gap takes up no
/// bins: most keys of floats stand for tiny numbers that never occur. Zero, the commonest tie, has
/// a bin to itself.
template <class Key>
struct KeyBins {
  KeyExtent<Key> extent;
  Key origin;
  int shift;
  Slot count;
};

// For a key or a vector of them. Internal linkage, so that kernels may call these.
template <class Keys, class Key>
static inline Keys within(Keys keys, Key magnitude) {
  const Keys high = magnitude - Keys{}, low = -high;
  const Keys capped = keys > high ? high : keys;
  return capped < low ? low : capped;
}

template <class Keys, class Key>
static inline Keys without_gap(Keys keys, Key gap) {
  return keys - within(keys, gap);
}

template <class Unsigned, class Keys, class Key>
static inline Keys bin_of(const KeyBins<Key>& bins, Keys keys) {
  const auto origin = static_cast<std::make_unsigned_t<Key>>(bins.origin);
  const Unsigned offset = (Unsigned)without_gap(keys, bins.extent.gap) - origin;
  Keys bin = (Keys)((offset >> bins.shift) + 2 + (Unsigned)within(keys, Key{1}));
  bin = keys < bins.extent.lowest ? Key{0} : bin;
  return keys > bins.extent.highest ? static_cast<Key>(bins.count - 1) : bin;
}

template <class Key>
struct KeyBinKernelsFor {
  /// Of one key or more.
  KeyExtent<Key> (*extent)(const Key* keys, Count count);

  /// Both arrays are padded.
  void (*assign)(const KeyBins<Key>& bins, const Key* keys, Count count, Slot* bin_of_key);
};

struct KeyBinKernels : KeyBinKernelsFor<std::int32_t>, KeyBinKernelsFor<std::int64_t> {
  /// Replaces each size in a padded array by `first` plus the sum of those before it.
  void (*sizes_to_starts)(Slot* sizes, Count count, Slot first);

  /// Lists the bins that hold more than `limit` keys, and returns their number.
  Count (*find_crowded)(const Slot* starts, Count bins, Slot limit, Slot* crowded);

  static const KeyBinKernels baseline, avx2, avx512;
};

}  // namespace metricore
