#pragma once

// Millions of float32 scores use up a good share of all the keys there are. A range of those needs
// no ordering: one increment per row fills a table with an entry per key.

#include <optional>

#include "metricore/kernels/thresholds/sweep_points.hpp"
#include "metricore/metrics/thresholds/pair_count.hpp"
#include "metricore/metrics/thresholds/score_ranges.hpp"

namespace metricore {

/// Tallies one dense range after the other. A key with over 255 rows of a class gives no result.
template <class Key>
class TallyTable {
 public:
  using Range = typename ScoreRanges<Key>::Range;

  std::optional<PairCount> count_pairs(const ScoreRanges<Key>& score_ranges, const Range& range);

  /// A row for each key that occurs. Valid until the next call.
  std::optional<SortedRows<Key>> list(const ScoreRanges<Key>& score_ranges, const Range& range);

 private:
  /// Returns the length of the table, or 0 if the range does not go into one.
  Count fill(const ScoreRanges<Key>& score_ranges, const Range& range);

  Scratch<std::uint16_t> table_;
  Count cleared_ = 0;
  Scratch<Key> keys_;
  Scratch<std::uint32_t> tallies_;
};

}  // namespace metricore
