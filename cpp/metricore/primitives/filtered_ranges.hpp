#pragma once

#include <optional>
#include <vector>

#include "metricore/primitives/bitmap_filter.hpp"
#include "metricore/primitives/split_tree.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Any number of keys, however they are spread, in ranges that each suit a BitmapFilter.
template <class Key>
class FilteredRanges {
 public:
  using Ties = typename BitmapFilter<Key>::Ties;

  /// For a padded array of 1 to kMostIndexedKeys keys, which it reorders.
  FilteredRanges(Key* keys, Count count, Ties ties, const ThreadPool& pool);

  Count ranges() const { return tree_.ranges(); }

  /// The number of keys, after any merging.
  Count size() const { return before_.back(); }

  /// As for BitmapFilter. They overwrite both arrays, which are padded and equally long.
  WideCount twice_ranks(Key* queries, Count count, Key* spare) const;
  void count_ranks(Key* queries, Count count, Key* spare, Slot* counts) const;

 private:
  Count size(Count range) const { return before_[range + 1] - before_[range]; }

  SplitTree<Key> tree_;
  std::vector<std::optional<BitmapFilter<Key>>> filters_;  // None for one tie, or for no keys.
  std::vector<Count> before_;
};

}  // namespace metricore
