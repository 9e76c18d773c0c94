#pragma once

// Ranking one list of items, each with a score and a gain. An item is relevant unless its gain is
// zero. Every array that is written needs room for kListPadding more values than it will hold.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

inline constexpr Count kFewRelevant = 32;
inline constexpr Count kShortTop = 28;
inline constexpr Count kPairedList = 256;
inline constexpr Count kListPadding = 8;

template <class Number>
struct Items {
  Number* scores;
  Number* gains;
  Count count;
};

/// A list cut at a score. Each part keeps the order that its items had.
struct SplitList {
  Items<double> higher;
  Items<double> tied;  // Without scores.
  Items<double> lower;
  bool higher_has_relevant = false;
  bool lower_has_relevant = false;
};

/// The relevant items of a list, in their order.
struct FewRanks {
  static constexpr Count kRoom = kFewRelevant + kListPadding;

  Count count;
  double scores[kRoom];
  double gains[kRoom];
  std::int64_t higher[kRoom];    // How many items score higher.
  std::int64_t no_lower[kRoom];  // How many score no lower.
  std::int64_t place[kRoom];     // Below kFewRelevant, and ordered as `higher` is.
};

struct GainSummary {
  Count relevant;
  double highest;  // Or zero, if that is higher.
};

struct GainStep {
  Count equal;
  double next;  // The highest lower gain, or zero if that is higher.
};

/// Of the pairs of a relevant and an irrelevant item, twice the number in which the relevant one
/// scores higher. Equal scores count half.
struct PairsInOrder {
  Count twice;
  Count relevant;  // Items, not pairs.
};

inline constexpr Count kCountedList = 240;
inline constexpr int kHighestCountedGain = 6;

struct ListRankKernels {
  /// Fills `parts`, which start empty. The lower part may lie where `items` do, and needs no
  /// padding.
  void (*split)(Items<const double> items, double pivot, SplitList& parts);

  /// Copies the `wanted` highest items, all that tie with them and a few more to `top`, in their
  /// order. It returns their number. For up to kShortTop of more than kFewRelevant items.
  Count (*keep_top)(Items<const double> items, Count wanted, Items<double> top);

  /// Gives up and returns false if more than kFewRelevant items are relevant.
  bool (*rank_few)(Items<const double> items, FewRanks& ranks);

  /// Writes the gains of the items with that score, and returns how many of them are relevant.
  Count (*gains_at)(Items<const double> items, double score, double* gains);

  /// For at most kPairedList items.
  PairsInOrder (*count_pairs)(Items<const double> items);

  GainSummary (*summarize)(const double* gains, Count count);

  /// Counts the gains that equal a positive one, and finds the next below it.
  GainStep (*step_down)(const double* gains, Count count, double gain);

  /// Writes the `wanted` highest gains above zero to the padded `top`, and returns their number;
  /// or -1 if a gain is not whole. For up to kCountedList gains of at most kHighestCountedGain.
  Count (*top_by_counting)(const double* gains, Count count, Count wanted, double* top);

  /// The least of the values, or NaN unless all are finite.
  double (*least_if_finite)(const double* values, Count count);

  static const ListRankKernels baseline, avx2, avx512;
};

}  // namespace metricore
