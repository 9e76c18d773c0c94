#pragma once

// From sorted rows to the points of a sweep, and the sums and choices made over those points.

#include <cstdint>

#include "metricore/kernels/ordering/key_bins.hpp"

namespace metricore {

/// How much of each class is flagged: rows, or their weight.
struct Flagged {
  double tp = 0;
  double fp = 0;
};

/// Rows in key order, in padded arrays. Each has a class, or else stands for a tally of both.
template <class Key>
struct SortedRows {
  const Key* keys;
  const std::uint8_t* is_positive = nullptr;
  const double* weights = nullptr;         // Null where each row counts once.
  const std::uint32_t* tallies = nullptr;  // As in tallies.hpp. No two such rows share a key.
  Count size;
};

/// Consecutive points in padded arrays. Point i flags the rows with keys up to `keys[i]`.
/// Entries -1 and -2 are the points before; before the first comes the origin, which flags nothing.
struct Points {
  std::int64_t* keys;
  double* tp;
  double* fp;
  Count size;
  Count first = 0;  // How many points came before, the origin aside.
};

template <class Key>
struct PointKernelsFor {
  /// Writes a point for each tie that ends in `count` rows from `begin`, and returns their number.
  /// A point's counts are `start + (*so_far + those of the block)`; `*so_far` then moves on.
  Count (*accumulate)(const SortedRows<Key>& rows, Count begin, Count count, Flagged start,
                      Flagged* so_far, Points out);
};

/// A rule for leaving points out of a curve.
struct Thinning {
  enum Rule { keep_all, drop_even_steps, drop_flat_recall, keep_grid_crossings } rule;
  Flagged grid_density;  // Grid lines per unit of each class.
};

struct PointKernels : PointKernelsFor<std::int32_t>, PointKernelsFor<std::int64_t> {
  /// Twice the areas under and over the ROC curve, with each class's counts scaled first.
  void (*roc_areas)(const Points& points, Flagged scale, double sums[2]);

  /// The sum of (scaled step in tp) * precision, and the sum of those steps.
  void (*precision_area)(const Points& points, double scale, double sums[2]);

  /// Twice the area under the lines through points -1 to `count` - 1, which need no padding, and
  /// the total lengths of the steps to the right and to the left.
  void (*trapezoids)(const double* x, const double* y, Count count, double sums[3]);

  /// Sets bit i where point i - 1 stays in the curve, which takes its neighbours on both sides.
  void (*thin)(const Points& points, const Thinning& thinning, std::uint64_t* keeps);

  static const PointKernels baseline, avx2, avx512;
};

}  // namespace metricore
