#pragma once

// The threshold metrics of rows that are never all in one place: each range of scores is swept by
// itself, from the counts of the ranges above it, and the sums are then added in order.

#include <span>
#include <vector>

#include "metricore/metrics/thresholds/sweep_formulas.hpp"

namespace metricore {

/// An entry for each formula: plain bytes, which may travel between processes of the same build.
using RangeSums = std::vector<FormulaSums>;

/// `start` is what the ranges of higher scores hold.
RangeSums sweep_range(const ScoredRows& rows, Flagged start, const WholeCurve& whole,
                      SweepFormulas formulas);
RangeSums sweep_tie(Flagged tie, Flagged start, const WholeCurve& whole, SweepFormulas formulas);

/// A value for each formula, from the ranges in order from the highest scores down.
std::vector<double> combine_ranges(std::span<const RangeSums> ranges, const WholeCurve& whole,
                                   SweepFormulas formulas);

}  // namespace metricore
