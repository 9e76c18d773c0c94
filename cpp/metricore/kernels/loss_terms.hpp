#pragma once

// Row formulas and checks that the binary and the multiclass losses share.

#include "metricore/kernels/findings.hpp"
#include "metricore/kernels/lane_sums.hpp"
#include "metricore/kernels/simd_math.hpp"

namespace metricore::simd {
namespace {

/// The probability given to what happened, and 1 minus that. Each keeps the digits that the other
/// loses near 1.
struct Likelihood {
  Doubles hit;
  Doubles miss;

  /// Of both outcomes together. No term is negative, so nothing cancels.
  void multiply_by(Likelihood other) {
    miss += hit * other.miss;
    hit *= other.hit;
  }

  Doubles log_loss() const { return -log_normal(hit, hit > 0.5 ? (1.0 - hit) - miss : 0.0); }
};

inline Doubles clip(Doubles probability, double epsilon) {
  return min(max(probability, splat(epsilon)), splat(1 - epsilon));
}

inline Doubles hinge(Doubles margin) { return max(1.0 - margin, Doubles{}); }

inline Doubles one_where(Vector<std::int64_t> mask) { return mask ? splat(1.0) : Doubles{}; }

/// Calls `visit(rows)` for each vector of rows, with `rows` as in `sum_rows`.
inline void for_each_vector(Count count, auto visit) {
  Count row = 0;
  for (; row + kLanes<double> <= count; row += kLanes<double>) visit(WholeVector{row});
  if (row < count) visit(PartialVector{row, count - row});
}

/// Sees every prediction that a kernel reads.
class RangeCheck {
 public:
  Doubles operator()(Doubles values) {
    low_ = min(low_, values);
    high_ = max(high_, values);
    not_finite_ |= as<std::uint64_t>(values - values);
    return values;
  }

  Findings findings() const {
    return {.not_finite = any(not_finite_ != 0),
            .not_probability = any(low_ < 0.0) || any(high_ > 1.0)};
  }

 private:
  Doubles low_{};
  Doubles high_{};
  DoubleBits not_finite_{};
};

}  // namespace
}  // namespace metricore::simd
