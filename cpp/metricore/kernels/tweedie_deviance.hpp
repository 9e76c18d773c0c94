#pragma once

// The unit deviance of the Tweedie family. With a = 2 - power, truth y and prediction m, half of it
// is usually written
//
//   y^a / (a (a - 1)) - y m^(a - 1) / (a - 1) + m^a / a.
//
// Those terms cancel where m is near y, which is where a good model is, and where the power is near
// 1 or 2. The forms below do not. They use t = log(y / m) and B(c) = (exp(c t) - 1) / c, B(0) = t.

#include "metricore/kernels/simd_math.hpp"

namespace metricore::simd {
namespace {

/// log(larger / smaller), given `gap`, their difference. Accurate however small the gap is.
inline Doubles log_ratio(Doubles gap, Doubles smaller) {
  const Doubles excess = gap / smaller;
  const auto overflowed = excess == kInfinity;
  if (!any(overflowed)) [[likely]] {
    return log1p_finite(excess);
  }
  return overflowed ? log(gap) - log(smaller) : log1p_finite(excess);
}

class TweedieDeviance {
 public:
  /// For a power below 0, or of at least 1.
  explicit TweedieDeviance(double power)
      : a_(2 - power),
        lowest_truth_(power < 0 ? -__DBL_MAX__ : (power < 2 ? 0 : __DBL_DENORM_MIN__)),
        series_reach_(0.0625 / max(1.0, __builtin_fabs(a_))) {
    // The coefficient of t^k is (1 + a + ... + a^(k - 2)) / k!.
    double geometric = 0, factorial = 1;
    for (int term = 0; term < kSeriesTerms; ++term) {
      geometric = 1 + a_ * geometric;
      factorial *= term + 2;
      series_[term] = geometric / factorial;
    }
  }

  /// NaN outside the domain. Too long to be copied into an unrolled loop.
  [[gnu::noinline]] Doubles operator()(Doubles y, Doubles m, Doubles residual) const {
    const Doubles magnitude = log_ratio(abs(residual), y > 0.0 ? min(y, m) : m);
    const Doubles t = residual < 0.0 ? -magnitude : magnitude;
    const Doubles series = t * t * polynomial<kSeriesTerms>(t, series_);
    const auto is_near = magnitude < series_reach_;
    Doubles half;
    if (a_ < 0.5) {
      const Doubles far = (residual / m - scaled_expm1(a_, t)) * (1 / (1 - a_));
      const Doubles at_zero = splat(1 / a_);
      half = pow(m, a_) * (y > 0.0 ? (is_near ? series : far) : at_zero);
    } else {
      const Doubles far = (y * scaled_expm1(a_ - 1, t) - residual) * (1 / a_);
      const Doubles at_most_zero = m * (1 / a_) - y * (a_ > 2 ? 1 / (a_ - 1) : 0);
      half = pow(m, a_ - 1) * (y > 0.0 ? (is_near ? m * series : far) : at_most_zero);
    }
    if (a_ != 0 && a_ != 1 && any(~(half < kInfinity))) [[unlikely]] {
      half = half < kInfinity ? half : textbook_half(y, m);
    }
    // Multiplying by zero turns infinite input into NaN.
    const Doubles deviance = 2.0 * half + (0.0 * y + 0.0 * m);
    return y >= lowest_truth_ ? (m > 0.0 ? deviance : splat(kNaN)) : splat(kNaN);
  }

 private:
  static constexpr int kSeriesTerms = 9;
  static constexpr double kNaN = __builtin_nan("");

  static Doubles scaled_expm1(double c, Doubles t) { return c == 0 ? t : expm1(c * t) * (1 / c); }

  /// For y and m so far apart that B overflows.
  [[gnu::noinline]] Doubles textbook_half(Doubles y, Doubles m) const {
    return pow(max(y, Doubles{}), a_) / (a_ * (a_ - 1)) - y * pow(m, a_ - 1) / (a_ - 1) +
           pow(m, a_) / a_;
  }

  double a_;
  double lowest_truth_;
  double series_reach_;
  double series_[kSeriesTerms];
};

}  // namespace
}  // namespace metricore::simd
