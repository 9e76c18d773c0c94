#pragma once

// The unit deviance of the Tweedie family. With a = 2 - power, truth y and prediction m, half of it
// is usually written
//
//   y^a / (a (a - 1)) - y m^(a - 1) / (a - 1) + m^a / a.
//
// Those terms cancel where m is near y, which is where a good model is, and where the power is near
// 1 or 2. With t = log(y / m) and B(c) = (exp(c t) - 1) / c, B(0) = t, it is also both of
//
//   m^c (y B(c) - (y - m)) / a          with c = a - 1, which is Poisson's where c is 0,
//   m^c ((y - m) / m - B(c)) / (1 - a)  with c = a, which is gamma's where c is 0.
//
// Where c t is small, B(c) is split into t and the rest. What t gives is then one of those two
// deviances, which a Quotient has without cancellation.

#include "metricore/kernels/losses/odds.hpp"
#include "metricore/kernels/regression/quotient.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/lane_sums.hpp"

namespace metricore::simd {
namespace {

class TweedieDeviance {
 public:
  static constexpr Count kMostRows = 256;

  /// For a power below 0, or of at least 1.
  explicit TweedieDeviance(double power)
      : a_(2 - power),
        lowest_truth_(power < 0 ? -__DBL_MAX__ : (power < 2 ? 0 : __DBL_DENORM_MIN__)) {}

  /// Writes the deviances of up to kMostRows rows, in whole vectors: NaN outside the domain.
  void write(const double* y, const double* m, const double* residual, Count count,
             double* out) const {
    const TweedieDeviance own = *this;  // No store can change a copy, so it stays in registers.
    const auto write_in_form = [&]<bool near_gamma>() {
      if (!own.write_rows<near_gamma, true>(y, m, residual, count, out)) [[unlikely]] {
        own.write_rows<near_gamma, false>(y, m, residual, count, out);
      }
    };
    near_gamma_ ? write_in_form.template operator()<true>()
                : write_in_form.template operator()<false>();
  }

 private:
  /// A NaN leaves these as they are, but reaches the result through the residual.
  struct Extremes {
    Doubles least = splat(kInfinity);
    Doubles most = splat(-kInfinity);

    Doubles operator()(Doubles values) {
      least = min(least, values);
      most = max(most, values);
      return values;
    }

    bool pass(double limit) const { return any(least * limit < 1.0) || any(most > limit); }
    bool are(double value) const { return !any(least != value) && !any(most != value); }
  };

  /// Ordinary rows are in the domain, and so far from overflow that they need no special cases.
  /// It returns false if it took the rows for those, and one was not.
  template <bool near_gamma, bool is_ordinary>
  bool write_rows(const double* y, const double* m, const double* residual, Count count,
                  double* out) const {
    // Each logarithm or exponential has its own loop, in which the CPU can overlap many rows.
    const auto fill = [](double* values, Count rows, auto formula) {
      for_each_row_vector(rows, [=](auto at) { store(values + at.row, formula(at)); });
    };
    alignas(kBytes) double t[kMostRows], half[kMostRows], m_to_c[kMostRows];
    Extremes truths, predictions;
    Quotients<kMostRows> quotients;
    for_each_row_vector(count, [&](auto at) {
      read_next_block(y + at.row);
      read_next_block(m + at.row);
      const Doubles truth = at(y), r = at(residual);
      const Doubles size = truth == zero_truth_ ? at(m) : lowest_truth_ < 0 ? abs(truth) : truth;
      quotients.set(at.row, is_ordinary ? Quotient::of_ordinary(truths(size), predictions(at(m)), r)
                                        : Quotient::of_any(truth, at(m), r));
    });
    if (is_ordinary && (truths.pass(ordinary_) || predictions.pass(ordinary_))) return false;

    fill(half, count, [&](auto at) {
      const Quotient q = quotients.get(at.row);
      const Doubles truth = at(y), r = at(residual), tail = q.tail(), logarithm = q.log();
      store(t + at.row, logarithm);
      if constexpr (near_gamma) {
        const Doubles excess = r / at(m);
        return q.octaves == 0.0 ? q.s * (excess - tail) : excess - logarithm;
      } else {
        return q.octaves == 0.0 ? q.s * (r + truth * tail) : truth * logarithm - r;
      }
    });
    if (c_ != 0) {
      fill(half, count, [&](auto at) {
        const Exponential parts = exponential_parts(c_ * at(t));
        const auto is_small = parts.exponent == 0.0;
        const Doubles growth = is_ordinary
                                   ? (1.0 + parts.excess) * power_of_two(parts.exponent)
                                   : scale_by_power_of_two(1.0 + parts.excess, parts.exponent);
        const Doubles b = (is_small ? parts.curve : growth - 1.0) * inverse_c_;
        if constexpr (near_gamma) return (is_small ? at(half) : at(residual) / at(m)) - b;
        return (is_small ? at(half) : -at(residual)) + at(y) * b;
      });
      // The baseline of D2 predicts one value for all rows.
      const bool is_constant = is_ordinary && predictions.are(m[0]);
      const Count distinct = is_constant ? 1 : count;
      fill(m_to_c, distinct, [&](auto at) { return is_ordinary ? log_normal(at(m)) : log(at(m)); });
      fill(m_to_c, distinct, [&](auto at) {
        return is_ordinary ? odds_of(c_ * at(m_to_c)).ratio() : exp(c_ * at(m_to_c));
      });
      if (is_constant) fill(m_to_c, count, [first = splat(m_to_c[0])](auto) { return first; });
    }
    fill(out, count, [&](auto at) {
      // Multiplying by zero keeps a NaN.
      const Doubles up_to_zero = near_gamma ? 2 * inverse_a_ + 0.0 * at(residual)
                                            : at(m) * (2 * inverse_a_) - at(y) * slope_below_zero_;
      Doubles deviance = at(y) > 0.0 ? at(half) * scale_ : up_to_zero;
      if (c_ != 0) deviance *= at(m_to_c);
      if (c_ != 0 && !is_ordinary) {
        // Where m^c underflows, a large B may still make up for it.
        const Doubles factor = c_ * at(t) > 1.0 ? at(m_to_c) : splat(1.0);
        deviance = factor < kSmallestNormal ? splat(kInfinity) : deviance;
      }
      return is_ordinary ? deviance : checked(at(y), at(m), deviance);
    });
    return true;
  }

  Doubles checked(Doubles y, Doubles m, Doubles deviance) const {
    if (c_ != 0 && any(~(deviance < kInfinity))) {
      deviance = deviance < kInfinity ? deviance : 2.0 * textbook_half(y, m);
    }
    // Multiplying by zero turns infinite input into NaN.
    const Doubles nan = splat(__builtin_nan(""));
    return y >= lowest_truth_ ? (m > 0.0 ? deviance + (0.0 * y + 0.0 * m) : nan) : nan;
  }

  /// For y and m so far apart that B overflows, or m^c underflows.
  [[gnu::noinline]] Doubles textbook_half(Doubles y, Doubles m) const {
    return pow(max(y, Doubles{}), a_) / (a_ * (a_ - 1)) - y * pow(m, a_ - 1) / (a_ - 1) +
           pow(m, a_) / a_;
  }

  double a_;
  double lowest_truth_;
  double zero_truth_ = lowest_truth_ > 0 ? __builtin_nan("") : 0;  // Where that is in the domain.
  bool near_gamma_ = a_ < 0.5;  // Dividing by 1 - a is safe in the one form, and by a in the other.
  double c_ = near_gamma_ ? a_ : a_ - 1;
  double inverse_a_ = 1 / a_;
  double inverse_c_ = 1 / c_;
  double scale_ = 2 / (near_gamma_ ? 1 - a_ : a_);
  double slope_below_zero_ = lowest_truth_ < 0 ? 2 * inverse_c_ : 0;
  double ordinary_ = power_of_two(splat(240 / (1 + __builtin_fabs(c_))))[0];
};

}  // namespace
}  // namespace metricore::simd
