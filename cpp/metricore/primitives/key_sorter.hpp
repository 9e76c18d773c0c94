#pragma once

#include <memory>

#include "metricore/primitives/bin_layout.hpp"

namespace metricore {

/// A stable sort of as many keys as fit in cache. A counting sort leaves each key within a few
/// places of its own, and vector comparisons with its neighbours then give the exact place.
template <class Key>
class KeySorter {
 public:
  /// Padded arrays, valid until the next call.
  struct Sorted {
    const Key* keys;   // Padded with the highest key.
    const Slot* rows;  // Where each key came from.
  };

  /// Sorts a padded array of 1 to 2^30 keys.
  Sorted sort(const Key* keys, Count count);

  /// The bins of the keys that were sorted last, to look others up among them.
  const BinLayout<Key>& layout() const { return layout_; }

 private:
  void sort_crowded_bin(Key* keys, Slot* rows, Count count);

  BinLayout<Key> layout_;
  Scratch<Key> binned_keys_, sorted_keys_;
  Scratch<Slot> binned_rows_, sorted_rows_;
  std::unique_ptr<KeySorter> inner_;
};

}  // namespace metricore
