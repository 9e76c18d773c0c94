#pragma once

#include <cstdint>

#include "metricore/kernels/findings.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore {

/// A fixed grid over [0, 1] that is finer towards 0: 2^kCellBits equal cells per power of two.
inline constexpr int kCellBits = 9;
inline constexpr int kCellOctaves = 24;  // The first cell also takes everything below these.
inline constexpr int kCells = (kCellOctaves << kCellBits) + 1;

/// Outputs have room for kBlockRows.
struct BinKernels {
  /// Writes each probability's cell. Anything else gets some valid cell, and a finding.
  Findings (*find_cells)(const double* probabilities, Count count, std::int32_t* cells);

  /// Writes how many of the sorted `borders` are below each value. The array of borders goes on
  /// with infinity up to the first power of two above `border_count`.
  Findings (*find_bins)(const double* values, Count count, const double* borders,
                        Count border_count, std::int32_t* bins);

  /// Writes each weight times `scale`, rounded down and held to [0, 2^62].
  void (*to_units)(const double* weights, Count count, double scale, std::int64_t* units);

  /// Adds each row's {rows, weight, weight * probability, weight * outcome} to the four totals of
  /// its bin. A row without weight counts as no row. `weights` may be null.
  void (*add_to_bins)(const std::int32_t* bins, const double* probabilities, const double* outcomes,
                      const double* weights, Count count, double* totals);

  /// The smallest of one or more values.
  double (*smallest)(const double* values, Count count);

  static const BinKernels baseline, avx2, avx512;
};

}  // namespace metricore
