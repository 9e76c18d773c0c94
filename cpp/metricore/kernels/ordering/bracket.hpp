#pragma once

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Two values, `low <= high`, that are hoped to enclose a quantile.
struct Bracket {
  double low;
  double high;
};

/// The weight of the values that are < low, <= low, < high and <= high, and of all.
enum BracketTally { kBelowLow, kUpToLow, kBelowHigh, kUpToHigh, kEverything, kBracketTallies };

/// Values, each with a weight unless `weights` is null.
template <class Number>
struct WeightedValues {
  Number* values;
  Number* weights;
  Count count;
};

struct BracketKernels {
  /// Appends the rows strictly inside the bracket to `inside`, which needs a vector's room to
  /// spare. Writes each tally as two parts, at [tally] and [kBracketTallies + tally], whose sum is
  /// more precise than one double. Returns false if a weight is negative.
  bool (*filter)(WeightedValues<const double> rows, Bracket bracket, WeightedValues<double>& inside,
                 double* tallies);

  static const BracketKernels baseline, avx2, avx512;
};

}  // namespace metricore
