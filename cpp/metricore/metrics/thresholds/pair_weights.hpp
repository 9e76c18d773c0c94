#pragma once

// Weighted AUC as a sum over pairs. In each range of scores only the smaller class is sorted; a row
// of the other finds its place in it, and reads off the weight on either side.

#include "metricore/metrics/thresholds/pair_count.hpp"

namespace metricore {

/// Pairs of a positive and a negative row, each as heavy as the product of its two weights, among
/// the rows seen so far from the highest score down. Doubled, as in PairCount.
struct PairWeights {
  double positives = 0;
  double negatives = 0;
  double twice_right = 0;  // The positive scores higher.
  double twice_wrong = 0;

  /// Adds rows that all score lower than those seen so far.
  void append(const PairWeights& lower) {
    twice_right += lower.twice_right + 2 * positives * lower.negatives;
    twice_wrong += lower.twice_wrong + 2 * negatives * lower.positives;
    positives += lower.positives;
    negatives += lower.negatives;
  }

  RocArea area() const {
    // That is twice the product of the totals, but this way a perfect order gives exactly 1.
    const double all = twice_right + twice_wrong;
    return {twice_right / all, (twice_right - twice_wrong) / all};
  }
};

/// For rows with weights. Nothing unless both classes' totals are positive and of a size whose
/// products are safe; a sweep, which scales them, handles the rest.
std::optional<PairWeights> weigh_pairs(const ScoredRows& rows);

}  // namespace metricore
