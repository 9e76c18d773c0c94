#pragma once

// A histogram of scores whose bins adapt. A bin is the scores whose positions share their leading
// bits, and only bins that hold rows take up room. Bits are dropped until the bins are few enough,
// so which bins there are depends on the scores alone, and not on the order in which they came.

#include <span>
#include <vector>

#include "metricore/metrics/thresholds/sweep.hpp"

namespace metricore {

struct ScoreBin {
  double highest;
  double lowest;
  Flagged weight;
};

struct ScoreBins {
  std::vector<ScoreBin> bins;  // From the highest scores down.
  int dropped_bits = 0;
};

inline constexpr int kMostDroppedBits = 63;

/// Of scores that are float32 or float64. There may be as many bins as rows.
std::vector<ScoreBin> bin_scores(const ScoredRows& rows, int dropped_bits);

/// At most `most_bins` (2 or more), from two histograms that drop no more than `dropped_bits`.
ScoreBins join_bins(std::span<const ScoreBin> first, std::span<const ScoreBin> second,
                    int dropped_bits, Count most_bins);

}  // namespace metricore
