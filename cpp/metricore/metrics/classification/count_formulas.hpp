#pragma once

// The finishing steps of the metrics of labels, for tables with too many slices to call Python on
// each. Tests hold them to the plain functions.

#include <span>

#include "metricore/kernels/common/codes.hpp"
#include "metricore/metrics/classification/ratios.hpp"
#include "metricore/runtime/named.hpp"

namespace metricore {

struct CountFormula {
  enum Kind {
    ratio,
    total,  // Of the ratio's numerator.
    balanced_accuracy,
    mcc,
    kappa,
    positive_likelihood_ratio,
    negative_likelihood_ratio,
  };

  Kind kind;
  Ratio sides;
  /// None for that of the class `positive`, which is -1 if no row has it. Without that class, a
  /// likelihood ratio takes the higher of two.
  std::optional<Average> average;
  std::optional<Code> positive;
  /// What a ratio counts as where it divides by zero. By default that is 0, with a diagnostic.
  std::optional<double> if_undefined;
};

inline constexpr Named<CountFormula::Kind> kCountKindNames[] = {
    {"ratio", CountFormula::ratio},
    {"total", CountFormula::total},
    {"balanced_accuracy", CountFormula::balanced_accuracy},
    {"mcc", CountFormula::mcc},
    {"kappa", CountFormula::kappa},
    {"LR+", CountFormula::positive_likelihood_ratio},
    {"LR-", CountFormula::negative_likelihood_ratio},
};

struct CountedValue {
  double value;
  /// Zero if the value says it all, or is NaN for an unknown reason. Otherwise the plain function
  /// has a diagnostic or an error, which is the same wherever this number is.
  Count caveat = 0;
};

/// `classes` occur in the rows, and increase. No outcome is negative, and products of four of them
/// are within range.
CountedValue value_of(const CountFormula& formula, std::span<const Code> classes,
                      std::span<const Outcomes> outcomes);

}  // namespace metricore
