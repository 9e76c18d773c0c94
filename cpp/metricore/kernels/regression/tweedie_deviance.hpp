#pragma once

// The unit deviance of the Tweedie family. With a = 2 - power, truth y and prediction m, half of it
// is usually written
//
//   y^a / (a (a - 1)) - y m^(a - 1) / (a - 1) + m^a / a.
//
// Those terms cancel where m is near y, which is where a good model is, and where the power is near
// 1 or 2. The forms below do not. They use t = log(y / m) and B(c) = (exp(c t) - 1) / c, B(0) = t.

#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/log_ratio.hpp"
#include "metricore/simd/masks.hpp"
#include "metricore/simd/math.hpp"

namespace metricore::simd {
namespace {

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

  /// Writes the deviances of up to kMostRows rows, in whole vectors: NaN outside the domain.
  /// Each logarithm or exponential has its own loop, in which the CPU can overlap many rows.
  void write(const double* y, const double* m, const double* residual, Count count,
             double* out) const {
    const auto fill = [count](double* values, auto formula) {
      for_each_row_vector(count, [&](auto at) { store(values + at.row, formula(at)); });
    };
    // Dividing by a - 1 is safe in the one form, and dividing by a in the other.
    const bool near_gamma = a_ < 0.5;
    const double c = near_gamma ? a_ : a_ - 1;
    alignas(kBytes) double t[kMostRows], b[kMostRows], m_to_c[kMostRows];
    fill(t, [&](auto at) {
      // Prefetch now, since memory is idle during the arithmetic.
      __builtin_prefetch(y + count + at.row);
      __builtin_prefetch(m + count + at.row);
      const Doubles size = log_ratio(abs(at(residual)), at(y) > 0.0 ? min(at(y), at(m)) : at(m));
      return at(residual) < 0.0 ? -size : size;
    });
    if (c != 0) {
      fill(b, [&, inverse = 1 / c](auto at) { return expm1(c * at(t)) * inverse; });
      fill(m_to_c, [&](auto at) { return c * log(at(m)); });
      fill(m_to_c, [&](auto at) { return exp(at(m_to_c)); });
    }
    fill(out, [&, b_of_c = c != 0 ? b : t](auto at) {
      const Doubles reduced =
          near_gamma ? half_over_m_to_a(at(y), at(m), at(residual), at(t), at(b_of_c))
                     : half_over_m_to_a_less_1(at(y), at(m), at(residual), at(t), at(b_of_c));
      return finish(at(y), at(m), c != 0 ? at(m_to_c) * reduced : reduced);
    });
  }

  static constexpr Count kMostRows = 256;

 private:
  static constexpr int kSeriesTerms = 9;
  static constexpr double kNaN = __builtin_nan("");

  /// Half the deviance over m^a, where t is small.
  Doubles series(Doubles t) const { return t * t * polynomial<kSeriesTerms>(t, series_); }

  /// `b` is B(a).
  Doubles half_over_m_to_a(Doubles y, Doubles m, Doubles residual, Doubles t, Doubles b) const {
    const Doubles far = (residual / m - b) * -inverse_a_less_1_;
    return y > 0.0 ? (abs(t) < series_reach_ ? series(t) : far) : splat(inverse_a_);
  }

  /// `b` is B(a - 1).
  Doubles half_over_m_to_a_less_1(Doubles y, Doubles m, Doubles residual, Doubles t,
                                  Doubles b) const {
    const Doubles far = (y * b - residual) * inverse_a_;
    const Doubles up_to_zero = m * inverse_a_ - (y < 0.0 ? y * inverse_a_less_1_ : Doubles{});
    return y > 0.0 ? (abs(t) < series_reach_ ? m * series(t) : far) : up_to_zero;
  }

  Doubles finish(Doubles y, Doubles m, Doubles half) const {
    if (a_ != 0 && a_ != 1 && any(~(half < kInfinity))) [[unlikely]] {
      half = half < kInfinity ? half : textbook_half(y, m);
    }
    // Multiplying by zero turns infinite input into NaN.
    const Doubles deviance = 2.0 * half + (0.0 * y + 0.0 * m);
    return y >= lowest_truth_ ? (m > 0.0 ? deviance : splat(kNaN)) : splat(kNaN);
  }

  /// For y and m so far apart that B overflows.
  [[gnu::noinline]] Doubles textbook_half(Doubles y, Doubles m) const {
    return pow(max(y, Doubles{}), a_) / (a_ * (a_ - 1)) - y * pow(m, a_ - 1) / (a_ - 1) +
           pow(m, a_) / a_;
  }

  double a_;
  double inverse_a_ = 1 / a_;
  double inverse_a_less_1_ = 1 / (a_ - 1);
  double lowest_truth_;
  double series_reach_;
  double series_[kSeriesTerms];
};

}  // namespace
}  // namespace metricore::simd
