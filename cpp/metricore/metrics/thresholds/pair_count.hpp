#pragma once

// Unweighted AUC as a count of pairs, in integers. Nothing is sorted: a dense range of scores is
// tallied, and in any other the smaller class goes into a KeyIndex, which ranks the larger one.

#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore {

/// Both are NaN unless both classes have a positive total.
struct RocArea {
  double auc;
  double gini;
};

/// Pairs of a positive and a negative row, among the rows seen so far from the highest score down.
struct PairCount {
  Count positives = 0;
  Count negatives = 0;
  /// Twice the Mann-Whitney U: doubled so that a tie, worth half a pair, stays an integer.
  WideCount twice_u = 0;

  static PairCount of_tie(Count positives, Count negatives) {
    return {positives, negatives, WideCount(positives) * negatives};
  }

  /// From the ranks of the other class among the keys of the `indexed` one. Keys fall as scores
  /// rise.
  static PairCount from_ranks(Side indexed, Count positives, Count negatives,
                              WideCount twice_ranks);

  /// Adds rows that all score lower than those seen so far.
  void append(const PairCount& lower) {
    twice_u += lower.twice_u + WideCount(2 * positives) * lower.negatives;
    positives += lower.positives;
    negatives += lower.negatives;
  }

  /// Correctly rounded.
  RocArea area() const;
};

/// For rows without weights.
PairCount count_pairs(const ScoredRows& rows);

}  // namespace metricore
