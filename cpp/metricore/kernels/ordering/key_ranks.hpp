#pragma once

// Ranks among keys that are scattered into bins but not sorted within them. The keys of other bins
// are already on the right side, so comparing with a fixed window of neighbours needs no masks.

#include "metricore/kernels/ordering/key_bins.hpp"

namespace metricore {

/// The keys that one step compares.
inline constexpr Slot kWindow = 8;

/// `twice_ranks` scans no bin with more keys than this.
inline constexpr Slot kScannedBinLimit = 4 * kWindow;

/// The most queries per call: lanes count in 32 bits.
inline constexpr Count kQueryBlock = 1024;

/// A bin too crowded to scan has a note in this slot of its own, which no window of a lower bin
/// reaches. The note is kOneTie if all its keys are equal.
inline constexpr Slot kNoteSlot = kWindow;
inline constexpr int kOneTie = -1;

template <class Key>
struct BinnedKeys {
  const Key* keys;  // Padded with the highest key.
  const Slot* starts;
};

/// See BitmapFilter. The lower half of a word has a bit for each of this many bins, set where the
/// bin is taken. The upper half counts the set bits of all earlier words.
inline constexpr int kBinsPerFilterWord = 16;

template <class Key>
struct FilteredKeys {
  const Key* sorted;  // Padded with the highest key.
  Slot count;
  const std::uint32_t* words;
};

template <class Key>
struct RankKernelsFor {
  /// The sum over the queries of (keys below it) + (keys not above it). Queries that a scan cannot
  /// resolve are not counted, but appended to `*unresolved`. The queries are padded.
  Count (*twice_ranks)(BinnedKeys<Key> binned, const Key* queries, const Slot* bins, Count count,
                       Key** unresolved);

  /// The same sum, with every query resolved.
  Count (*filter)(FilteredKeys<Key> filtered, const Key* queries, const Slot* bins, Count count);

  /// Adds one to `counts[(keys below it) + (keys not above it)]` for each query.
  void (*count_filtered)(FilteredKeys<Key> filtered, const Key* queries, const Slot* bins,
                         Count count, Slot* counts);

  /// For keys that are sorted within their bins too: the slots of those that equal each query, or
  /// twice the slot where it would go. Both outputs are padded.
  void (*find_places)(BinnedKeys<Key> sorted, const Key* queries, const Slot* bins, Count count,
                      Slot* begins, Slot* ends);

  /// Copies the keys from `lowest` to `highest` to `inside`, and returns their number. The others
  /// go to `outside`, which may be `keys`. All three arrays are padded.
  Count (*set_aside)(const Key* keys, Count count, Key lowest, Key highest, Key* inside,
                     Key* outside);

  /// Where each key belongs, if no two that are out of order lie kWindow or more apart. Ties keep
  /// their order. kWindow lowest keys come before the array, and highest keys pad it.
  void (*sorted_slots)(const Key* keys, Count count, std::int32_t* slots);
};

struct RankKernels : RankKernelsFor<std::int32_t>, RankKernelsFor<std::int64_t> {
  static const RankKernels baseline, avx2, avx512;
};

}  // namespace metricore
