#pragma once

// From the codes of the truth and of the prediction to the bins that classification metrics count.

#include "metricore/kernels/common/codes.hpp"

namespace metricore {

/// The bins of one class, which start at `kBinsPerClass * code`. A row falls in one bin of its true
/// class and in one of its predicted class, which takes no branch.
enum ClassBin : Code { kFound, kMissed, kRightlyPredicted, kWronglyPredicted, kBinsPerClass };

struct RowOnes {
  Code in_truth;
  Code in_prediction;
  Code in_both;
};

struct OutcomeBinKernels {
  /// Replaces each true code by 1 if the prediction differs, else by 0.
  void (*mark_errors)(Code* truth, const Code* predicted, Count count);

  /// Writes two bins per row.
  void (*class_bins)(const Code* truth, const Code* predicted, Count count, Code* bins);

  /// Replaces each true indicator by `first_bins + 2 * truth + predicted`.
  void (*indicator_bins)(Code* truth, const Code* predicted, const Code* first_bins, Count count);

  /// Counts the ones in each of `rows` rows of `width` indicators.
  void (*count_ones)(const Code* truth, const Code* predicted, Count rows, Count width,
                     RowOnes* ones);

  static const OutcomeBinKernels baseline, avx2, avx512;
};

}  // namespace metricore
