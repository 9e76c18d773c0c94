#pragma once

// The range of a key, by arithmetic alone. See RangeMap.

#include "metricore/kernels/ordering/key_bins.hpp"

namespace metricore {

/// The keys from `lowest` up to the next piece, in ranges of equal width. The last range takes all
/// that are left.
template <class Key>
struct KeyPiece {
  static constexpr int kShiftBits = 6, kRangeBits = 13;

  Key lowest;
  /// From the top: the first range, the number of further ones, and the logarithm of their width.
  /// They share a word so that a kernel picks all three at once.
  std::uint32_t layout;
};

struct TiedKeys {
  Count all;
  Count with_bit;
};

template <class Key>
struct KeyRangeKernelsFor {
  /// Writes each key's range. Keys below the first piece are in range 0. With `bits`, it writes
  /// twice the range, plus the key's bit. The arrays are padded.
  void (*assign)(const KeyPiece<Key>* pieces, Count piece_count, const Key* keys,
                 const std::uint64_t* bits, Count count, Slot* ranges);

  /// Counts the keys of a padded array that equal `tie`, and clears their bits of `kept`.
  TiedKeys (*strike_out)(Key tie, const Key* keys, const std::uint64_t* bits, Count count,
                         std::uint64_t* kept);
};

struct KeyRangeKernels : KeyRangeKernelsFor<std::int32_t>, KeyRangeKernelsFor<std::int64_t> {
  static const KeyRangeKernels baseline, avx2, avx512;
};

}  // namespace metricore
