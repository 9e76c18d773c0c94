#pragma once

// The threshold metrics of rows that are never all in one place: each range of scores is swept by
// itself, from the counts of the ranges above it, and the sums are then added in order.

#include <span>
#include <vector>

#include "metricore/thresholds/summary.hpp"

namespace metricore {

/// What is known of all ranges together.
struct WholeCurve {
  Flagged totals;
  bool is_weighted = false;
  ThresholdSummary::Wanted wanted;
  std::vector<double> max_fprs;  // Each below 1.
};

/// Plain bytes, which may travel between processes that run the same build.
struct RangeSums {
  SummarySums swept;
  PairCount pairs;  // In its place, where a count of pairs is all that is needed.
};

struct SweptRange {
  RangeSums sums;
  std::vector<double> area_missed;  // For each of `max_fprs`: the partial AUCs are 1 less its sum.
};

/// `start` is what the ranges of higher scores hold.
SweptRange sweep_range(const ScoredRows& rows, Flagged start, const WholeCurve& whole);
SweptRange sweep_tie(Flagged tie, Flagged start, const WholeCurve& whole);

/// From the highest scores down.
ThresholdSummary combine_ranges(std::span<const RangeSums> ranges, const WholeCurve& whole);

}  // namespace metricore
