#pragma once

#include <vector>

#include "metricore/metrics/thresholds/scored_rows.hpp"
#include "metricore/primitives/paged_rows.hpp"
#include "metricore/primitives/range_map.hpp"

namespace metricore {

/// Reads rows, and appends each to the bucket `2 * range + side` of one writer. Rows of zero weight
/// go to the bucket after those.
template <class Key>
class BlockScatter {
 public:
  static Count buckets_for(const RangeMap<Key>& map) { return 2 * map.ranges() + 1; }

  BlockScatter(const ScoredRows& rows, const RangeMap<Key>& map, PagedRows<Key>& pages,
               Count writer)
      : rows_(rows), map_(map), pages_(pages), writer_(writer) {}

  void scatter(Count begin, Count end);

  bool saw_negative_weight() const { return block_.saw_negative_weight; }

 private:
  using Bits = typename KeyedBlock<Key>::Bits;

  void scatter_block(Count begin, Count count);
  void scatter_past_ties(Count count);
  void append_to_one_range(Count range, Count count);

  const ScoredRows& rows_;
  const RangeMap<Key>& map_;
  PagedRows<Key>& pages_;
  Count writer_;
  KeyedBlock<Key> block_;
  alignas(64) Slot buckets_[kBlockRows + kPadding];
  alignas(64) Key chosen_keys_[kBlockRows + kPadding];
  double chosen_weights_[kBlockRows + kPadding];
};

}  // namespace metricore
