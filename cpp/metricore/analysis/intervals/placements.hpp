#pragma once

// A row's placement is the share of the other class that it is rightly ordered against, with a tie
// counting half. The AUC is the mean placement of either class.
//
// Rows are scattered into ranges of scores as in ScoreRanges, but each remembers its place in its
// partition, a partition being one class of one morsel. A range is sorted in cache, and its results
// go back to where its keys lay. Undoing a partition's scatter then lines all models up, and memory
// is never read at random.

#include <memory>

#include "metricore/kernels/thresholds/sweep_points.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore::intervals {

/// A place in a partition fits in 16 bits.
inline constexpr Count kMorselRows = 65'536;

class Placements {
 public:
  /// Throws on bad values and negative weights.
  static std::unique_ptr<Placements> of(const ScoredRows& rows);

  virtual ~Placements() = default;

  /// Writes those of a partition, in the order of ClassSplit, and returns their number.
  virtual Count read(Count morsel, Side side, double* placements) const = 0;

  /// NaN unless both classes have weight.
  double auc() const { return auc_; }

  double weight_of(Side side) const { return side == kPositive ? totals_.tp : totals_.fp; }

 protected:
  double auc_ = 0;
  Flagged totals_;
};

}  // namespace metricore::intervals
