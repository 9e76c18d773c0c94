#pragma once

#include <cstdint>

#include "metricore/kernels/probability/findings.hpp"
#include "metricore/runtime/counts.hpp"

namespace metricore {

/// What is summed over rows with label y in {0, 1} and prediction p.
enum class BinaryFormula {
  log_loss,       // -log(p) or -log(1 - p), with p clipped to [parameter, 1 - parameter]
  squared_error,  // (y - p)^2
  prediction,     // p
  hinge,          // max(0, 1 - p) or max(0, 1 + p)
  hit,            // 1 where p > parameter agrees with y
};

template <class Label>
struct KnownLabels {
  const Label* values;
  Label known[2];
  Label positive;  // May be neither of the known ones.
};

template <class Label>
struct BinaryKernelsFor {
  /// Writes three weighted sums: of the formula, of the negative rows and of the positive rows.
  /// `weights` may be null.
  Findings (*sum)(BinaryFormula formula, double parameter, KnownLabels<Label> labels,
                  const double* predictions, const double* weights, Count count, double* sums);

  /// Writes 1 for each positive row and 0 for the others. Returns whether all labels are known.
  /// `marks` has room for kBlockRows.
  bool (*mark_positives)(KnownLabels<Label> labels, Count count, double* marks);
};

struct BinaryKernels : BinaryKernelsFor<std::uint8_t>,
                       BinaryKernelsFor<std::int64_t>,
                       BinaryKernelsFor<double> {
  static const BinaryKernels baseline, avx2, avx512;
};

}  // namespace metricore
