#pragma once

// The threshold metrics that are one number, from one ordering and one walk.

#include <cmath>

#include "metricore/thresholds/areas.hpp"

namespace metricore {

struct ThresholdSummary {
  struct Wanted {
    bool roc_area = false;
    bool average_precision = false;
    bool ks = false;
  };

  // NaN where undefined or not wanted.
  RocArea roc_area = {NAN, NAN};
  double average_precision = NAN;
  double ks = NAN;
};

/// What the points of a sweep, or of a stretch of it, add to a summary.
struct SummarySums {
  static SummarySums of(const Sweep& sweep, ThresholdSummary::Wanted wanted);

  void add(const SummarySums& other);

  /// Once all points of the sweep are added.
  ThresholdSummary finish(const Sweep& sweep, ThresholdSummary::Wanted wanted) const;

  RocSums roc;
  PrecisionSums precision;
  double ks = 0;
};

ThresholdSummary summarize(const ScoredRows& rows, ThresholdSummary::Wanted wanted);

}  // namespace metricore
