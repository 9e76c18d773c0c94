#pragma once

// Finding the highest of one user's scores for a whole catalogue, without ordering the others.

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// The items that one word of a bitmap covers. It is a whole number of vectors at every level.
inline constexpr Count kItemsPerWord = 64;

template <class Score>
struct ScoreScans {
  /// Writes the highest score of each partition, or -inf if it has none. Item i is in partition
  /// i mod `partitions`, which is a multiple of kItemsPerWord. False if a score is NaN.
  bool (*partition_maxima)(const Score* scores, Count count, Count partitions, Score* maxima);

  /// The value at `rank`, from 1 to `count`, in falling order. None is NaN. `spare` has room for
  /// 2 * (count + kItemsPerWord) values.
  Score (*nth_highest)(const Score* values, Count count, Count rank, Score* spare);

  /// Writes the items that score `floor` or more and have no bit in `excluded`, in their order,
  /// with their scores. It returns their number. Both outputs need kItemsPerWord more places.
  Count (*keep_from)(const Score* scores, Count count, Score floor, const std::uint64_t* excluded,
                     Count* kept_items, double* kept_scores);
};

struct TopScoreKernels {
  ScoreScans<float> of_floats;
  ScoreScans<double> of_doubles;

  static const TopScoreKernels baseline, avx2, avx512;
};

}  // namespace metricore
