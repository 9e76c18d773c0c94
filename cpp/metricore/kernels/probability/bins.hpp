#pragma once

#include <cstdint>

#include "metricore/kernels/probability/findings.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Cells that are evenly spaced in the bits of a double, and so finer towards 0.
struct Grid {
  double low;   // Positive. The first cell also takes everything below it,
  double high;  // and the last one everything above this.
  int shift;    // A cell spans 2^shift doubles.
};

/// Outputs have room for kBlockRows.
struct BinKernels {
  /// Writes each probability's cell. Anything else gets some valid cell, and a finding.
  Findings (*find_cells)(const double* probabilities, Count count, Grid grid, std::int32_t* cells);

  /// Writes how many of the sorted `borders` are below each value. The array of borders goes on
  /// with infinity up to the first power of two above `border_count`.
  Findings (*find_bins)(const double* values, Count count, const double* borders,
                        Count border_count, std::int32_t* bins);

  /// Writes each weight times `scale` squared, rounded down and held to [0, 2^62].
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
