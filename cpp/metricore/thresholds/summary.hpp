#pragma once

// The threshold metrics that are one number, from one ordering and one walk.

#include <cmath>

#include "metricore/thresholds/pair_count.hpp"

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

ThresholdSummary summarize(const ScoredRows& rows, ThresholdSummary::Wanted wanted);

}  // namespace metricore
