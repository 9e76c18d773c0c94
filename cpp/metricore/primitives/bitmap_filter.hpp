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
  /// For a padded array of 1 to kMostIndexedKeys keys.
  BitmapFilter(const Key* keys, Count count);

  /// As `KeyIndex::twice_ranks`.
  WideCount twice_ranks(const Key* queries, Count count) const;

 private:
  /// False if filtering would not pay.
  bool take_bins(const Key* keys, Count count);

  Slot count_ = 0;
  KeyBins<Key> bins_;
  Scratch<Key> sorted_;
  Scratch<std::uint32_t> words_;
  std::optional<KeyIndex<Key>> index_;
};

}  // namespace metricore
