#pragma once

// Measures of one list of labels. A tie counts against the ranking: each of its items has the rank
// of its last.

#include "metricore/metrics/ranking/judged_list.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore::ranking {

/// The mean precision at the relevant items, or 1 if there are none.
inline double label_average_precision(const JudgedList& list) {
  CompensatedSum precisions;
  Count found = 0;
  for (const Tie& tie : list.ties) {
    found += tie.relevant;
    precisions.add(static_cast<double>(tie.relevant) * found / tie.last_rank());
  }
  return found == 0 ? 1 : precisions.value() / found;
}

/// The share of the pairs of a relevant and an irrelevant item in which the relevant one does not
/// score higher, or 0 if there are no pairs.
inline double misordered_share(const JudgedList& list) {
  WideCount misordered = 0;
  Count found = 0;
  for (const Tie& tie : list.ties) {
    found += tie.relevant;
    misordered += WideCount(tie.relevant) * (tie.last_rank() - found);
  }
  const double pairs = static_cast<double>(found) * (list.length - found);
  return pairs == 0 ? 0 : static_cast<double>(misordered) / pairs;
}

}  // namespace metricore::ranking
