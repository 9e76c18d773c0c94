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
  kUnits,
  kActiveUnits,  // Those with a trial.
  kTrials,
  kResiduals,
  kSquaredResiduals,
  kNonBinaryUnits,  // All but those of one trial, with 0 or 1 successes.
  kBadUnits,        // With a negative number, or with successes and no trial.
  kUnitSums
};

struct TrialKernels {
  void (*sum_units)(UnitRows rows, int variant, double rate, double* sums);

  /// Writes how many rows `first` has right, how many `second` has, and how many both have.
  void (*count_right)(const std::int32_t* truth, const std::int32_t* first,
                      const std::int32_t* second, Count count, double* sums);

  static const TrialKernels baseline, avx2, avx512;
};

}  // namespace metricore
