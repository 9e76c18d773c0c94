#pragma once

// Row formulas and checks that the binary and the multiclass losses share.

#include "metricore/kernels/probability/findings.hpp"
#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"
#include "metricore/simd/math.hpp"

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

  /// The first is quicker, and needs `hit` to be clipped away from zero.
  Doubles log_loss() const { return rounding() - log_normal(hit); }
  Doubles unclipped_log_loss() const { return rounding() - log(hit); }

  /// Near 1, log(x) is about x - 1, so the rounding error of `hit` corrects its logarithm directly.
  Doubles rounding() const { return hit > 0.5 ? miss - (1.0 - hit) : 0.0; }
};

inline Doubles clip(Doubles probability, double epsilon) {
  return min(max(probability, splat(epsilon)), splat(1 - epsilon));
}

inline Doubles hinge(Doubles margin) { return max(1.0 - margin, Doubles{}); }

inline Doubles one_where(Vector<std::int64_t> mask) { return mask ? splat(1.0) : Doubles{}; }

/// A weight of zero gives zero, even from infinity.
inline Doubles weigh(Doubles weight, Doubles value) { return weight == 0.0 ? 0.0 : weight * value; }

/// Writes `formula(rows)` for each vector of rows, the last one whole as well.
inline void write_rows(Count count, double* out, auto formula) {
  for_each_row_vector(count, [&](auto rows) { store(out + rows.row, formula(rows)); });
}

struct LeadingSum {
  double total;
  Count rows;
};

/// Unweighted log loss, with one logarithm for the product of many `likelihood_of(rows)`. It takes
/// as many of the leading rows as make whole products.
inline LeadingSum sum_log_products(Count count, auto likelihood_of) {
  constexpr int kFactors = 16;  // Each is at least 2^-52, so the product cannot underflow.
  constexpr int kVectors = kSumLanes / kLanes<double>;
  Doubles losses[kVectors] = {};
  Count row = 0;
  while (row + kFactors * kSumLanes <= count) {
    Likelihood joint[kVectors];
    for (Likelihood& product : joint) product = {splat(1.0), Doubles{}};
    for (int factor = 0; factor < kFactors; ++factor) {
#pragma GCC unroll 2
      for (int vector = 0; vector < kVectors; ++vector, row += kLanes<double>) {
        joint[vector].multiply_by(likelihood_of(WholeVector{row}));
      }
    }
    for (int vector = 0; vector < kVectors; ++vector) losses[vector] += joint[vector].log_loss();
  }
  double total;
  sum_rows<1>(kSumLanes, &total,
              [&](auto lanes) { return Terms<1>{losses[lanes.row / kLanes<double>]}; });
  return {total, row};
}

/// Sees every prediction that a kernel reads.
class RangeCheck {
 public:
  Doubles operator()(Doubles values) {
    low_ = min(low_, values);
    high_ = max(high_, values);
    sum_ += values;
    return values;
  }

  Findings findings() const {
    return {.not_finite = any(sum_ != sum_) || any(max(-low_, high_) == kInfinity),
            .not_probability = any(low_ < 0.0) || any(high_ > 1.0)};
  }

 private:
  Doubles low_{};
  Doubles high_{};
  Doubles sum_{};  // The cheapest way to notice a NaN: a sum of finite terms can overflow, but
                   // never becomes NaN.
};

}  // namespace
}  // namespace metricore::simd
