#pragma once

// How often a unit occurs in a resample is a hash of the unit's key and the resample's key. So no
// draw is ever stored, rows may be visited in any order, and a vector's lanes can each run a
// resample of their own through the same rows.

#include <cstdint>

#include "metricore/kernels/thresholds/sweep_points.hpp"

namespace metricore {

/// The resamples of one call.
inline constexpr Count kResampleBatch = 16;

/// Random bits that stand for a unit or for a resample.
struct DrawKey {
  std::uint32_t low, high;
};

/// How often a unit occurs: Poisson with mean 1, or 0 or 1 on the toss of a coin.
enum class DrawLaw { poisson, coin };

struct DrawnRows {
  const DrawKey* units;
  const double* values;  // Null where each is 1.
  Count size;
};

/// The metrics that have a kernel of their own, with a resample in each lane.
enum class SweptMetric { roc_auc, average_precision, ks };

/// What each resample of a batch has flagged so far.
struct BatchFlagged {
  double tp[kResampleBatch] = {};
  double fp[kResampleBatch] = {};
};

struct ResampleKernels {
  /// Writes each row's value times its count in one resample.
  void (*weigh)(DrawnRows rows, DrawKey resample, double* out);

  /// For a batch of resamples, adds those products to `sums[cells[row] * kResampleBatch +
  /// resample]`. Without `cells`, all rows are in cell 0.
  void (*add_to_cells)(DrawnRows rows, const std::int32_t* cells, DrawLaw law,
                       const DrawKey* resamples, double* sums);

  /// Writes the metric of a batch of resamples, or NaN where it lacks a class that it needs. The
  /// rows run from the highest score down, and their values are weights, negated for the negative
  /// class.
  void (*sweep)(DrawnRows rows, const std::uint8_t* ends_tie, SweptMetric metric,
                const DrawKey* resamples, double* values);

  /// For any other metric. Moves `flagged` on through rows as `sweep` takes them, writes a point
  /// for each tie that ends there to each resample's entry of `out`, and returns the number of
  /// points. If `out` is null, it only moves `flagged`.
  Count (*trace)(DrawnRows rows, const std::uint8_t* ends_tie, const DrawKey* resamples,
                 BatchFlagged* flagged, const Points* out);

  static const ResampleKernels baseline, avx2, avx512;
};

}  // namespace metricore
