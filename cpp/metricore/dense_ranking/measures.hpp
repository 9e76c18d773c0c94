#pragma once

// Measures of one list. Each is a loop over its ties.

#include <algorithm>
#include <cmath>
#include <vector>

#include "metricore/dense_ranking/judged_list.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore::ranking {

/// 1 / log2(1 + rank) for the ranks from 1 to `depth`; later ranks count for nothing.
class Discounts {
 public:
  explicit Discounts(Count depth) : depth_(depth), totals_(depth + 1) {
    for (Count rank = 1; rank <= depth; ++rank) {
      const double discount = 1 / std::log2(rank + 1.0);
      const auto [before, error] = totals_[rank - 1];
      const double sum = before + discount;
      totals_[rank] = {sum, error + (discount - (sum - before))};
    }
  }

  /// What each item of the tie can expect, over all their orders.
  double mean_over(const Tie& tie) const {
    const Total first = totals_[std::min(tie.above, depth_)];
    const Total last = totals_[std::min(tie.last_rank(), depth_)];
    return ((last.sum - first.sum) + (last.error - first.error)) / tie.size;
  }

 private:
  /// Of the discounts down to a rank. With its rounding error, a difference of two keeps its
  /// digits.
  struct Total {
    double sum;
    double error;
  };

  Count depth_;
  std::vector<Total> totals_;
};

inline double discounted_gain(const JudgedList& list, const Discounts& discounts) {
  CompensatedSum sum;
  for (const Tie& tie : list.ties) sum.add(tie.gain * discounts.mean_over(tie));
  return sum.value();
}

// In the rest a tie counts against the ranking: each of its items has the rank of its last.

/// How far down one must read to find every relevant item.
inline double coverage(const JudgedList& list) {
  return list.ties.empty() ? 0 : list.ties.back().last_rank();
}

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
