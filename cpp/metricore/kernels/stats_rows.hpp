#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// One block of an experiment's units.
struct UnitRows {
  const double* successes;
  const double* trials;
  const std::int32_t* variants;  // 0 or 1.
  Count count;
};

/// Sums over one variant's units. A residual is successes - rate * trials.
enum UnitSum {
  kActiveUnits,  // Those with a trial.
  kTrials,
  kResiduals,
  kSquaredResiduals,
  kNonBinaryUnits,  // All but those of one trial, with 0 or 1 successes.
  kBadUnits,        // With a negative number, or with successes and no trial.
  kUnitSums
};

/// For each row of a block, the mean of several columns and their squared deviations from it.
struct RowMoments {
  double* means;  // Less the first column. Both have room for whole vectors.
  double* squares;
};

struct StatsKernels {
  void (*sum_units)(UnitRows rows, int variant, double rate, double* sums);

  /// Writes how many rows `first` has right, how many `second` has, and how many both have.
  void (*count_right)(const std::int32_t* truth, const std::int32_t* first,
                      const std::int32_t* second, Count count, double* sums);

  /// Adds a column, less the first, as the one that makes them `columns`.
  void (*add_column)(const double* values, Count columns, Count count, RowMoments moments);

  /// Sums the squares of `gaps + first_means - second_means`.
  double (*sum_squared_gaps)(const double* gaps, const double* first_means,
                             const double* second_means, Count count);

  static const StatsKernels baseline, avx2, avx512;
};

}  // namespace metricore
