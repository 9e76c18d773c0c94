#pragma once

#include <optional>

#include "metricore/primitives/key_index.hpp"

namespace metricore {

/// For far more queries than keys: most are ranked by one load from a table of a few bytes per key.
///
/// Each key takes one of many narrow bins: its own, or else the next free one. A query in a free
/// bin therefore ties with no key, and lies above exactly as many as there are taken bins before
/// it. Only the few queries in taken bins are compared with keys. Where the keys have so many ties
/// that most bins in use are taken, a KeyIndex does the work instead.
template <class Key>
class BitmapFilter {
 public:
  enum class Ties { keep, merge };

  /// For a padded array of 1 to kMostIndexedKeys keys.
  BitmapFilter(const Key* keys, Count count, Ties ties);

  /// The number of keys, after any merging.
  Count size() const { return count_; }

  /// As `KeyIndex::twice_ranks`.
  WideCount twice_ranks(const Key* queries, Count count) const;

  /// Adds one to `counts[twice its rank]` for each query. With ties merged, the odd entries count
  /// the queries that equal each key, and the even ones those in between.
  void count_ranks(const Key* queries, Count count, Slot* counts) const;

 private:
  /// False if filtering would not pay.
  bool take_bins();

  template <class Visit>
  void for_each_block(const Key* queries, Count count, const Visit& visit) const;

  Slot count_ = 0;
  KeyBins<Key> bins_;
  Scratch<Key> sorted_;
  Scratch<std::uint32_t> words_;
  std::optional<KeyIndex<Key>> index_;
};

}  // namespace metricore
