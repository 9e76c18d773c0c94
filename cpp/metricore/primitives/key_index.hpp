#pragma once

#include <vector>

#include "metricore/primitives/bin_layout.hpp"

namespace metricore {

inline constexpr Count kMostIndexedKeys = Count{1} << 30;

/// Ranks queries among a set of keys, with neither side sorted: a query finds its bin by
/// arithmetic, and its place in the bin by one vector comparison. A crowded bin has an index of its
/// own, over a span at least 32 times narrower, so no input makes the work quadratic.
template <class Key>
class KeyIndex {
 public:
  /// Indexes a padded array of 1 to kMostIndexedKeys keys, in place of any earlier ones.
  void assign(const Key* keys, Count count, Count bins_per_key = kBinsPerKey);

  /// The sum, over a padded array of queries, of (keys below it) + (keys not above it).
  WideCount twice_ranks(const Key* queries, Count count) const;

  /// The same for one query, and slower.
  Count twice_rank(Key query) const;

 private:
  /// A bin with so many of the keys that its queries are worth picking out in bulk.
  struct Dominant {
    KeyExtent<Key> extent;
    Slot start, size;
  };

  Count twice_ranks_in_block(const Key* queries, Count count) const;

  BinLayout<Key> layout_;
  Scratch<Key> keys_;  // By bin. The note of a crowded bin is the number of its own index.
  std::vector<KeyIndex> crowded_;
  std::vector<Dominant> dominant_;
};

}  // namespace metricore
