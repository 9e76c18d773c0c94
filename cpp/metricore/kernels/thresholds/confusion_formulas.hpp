#pragma once

// What follows from the four counts at a threshold, for kernels. Undefined is NaN.

#include "metricore/simd/vectors.hpp"

namespace metricore::simd {
namespace {

using Counts = Vector<double>;

inline Counts share(Counts part, Counts whole) {
  return whole != 0 ? part / whole : __builtin_nan("");
}

/// Signed weights can cancel at a threshold. scikit-learn's curves then have a precision of 0.
inline Counts precision_on_curve(Counts tp, Counts fp) { return tp + fp != 0 ? tp / (tp + fp) : 0; }

/// Each formula divides once, so that counts give a correctly rounded value, and equal values tie.
struct Confusion {
  Counts tp, fp, positives, negatives;

  Counts fn() const { return positives - tp; }
  Counts tn() const { return negatives - fp; }
  Counts recall() const { return share(tp, positives); }
  Counts false_negative_rate() const { return share(fn(), positives); }
  Counts specificity() const { return share(tn(), negatives); }
  Counts false_positive_rate() const { return share(fp, negatives); }
  Counts precision() const { return share(tp, tp + fp); }
  Counts negative_predictive_value() const { return share(tn(), tn() + fn()); }
  Counts accuracy() const { return share(tp + tn(), positives + negatives); }
  Counts determinant() const { return tp * negatives - fp * positives; }
  Counts youden() const { return share(determinant(), positives * negatives); }
  Counts lift() const { return share(tp * (positives + negatives), (tp + fp) * positives); }

  Counts balanced_accuracy() const {
    return share(tp * negatives + tn() * positives, 2 * positives * negatives);
  }

  Counts f_score(double fp_weight, double fn_weight) const {
    const Counts hits = (fp_weight + fn_weight) * tp;
    return share(hits, hits + fp_weight * fp + fn_weight * fn());
  }

  Counts mcc() const {
    return share(determinant(), sqrt(positives * negatives * ((tp + fp) * (tn() + fn()))));
  }
};

}  // namespace
}  // namespace metricore::simd
