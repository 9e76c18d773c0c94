#pragma once

// Logarithms, exponentials and powers of vectors of doubles.
//
// They use only correctly rounded + - * / and no fused multiply-add, so every CPU level gets the
// same bits. Unless stated, they are within 3 ulp over the whole range, subnormals included, and
// treat zeros, infinities and NaN as the C library does.

#include "metricore/simd/masks.hpp"

namespace metricore::simd {
namespace {

using Doubles = Vector<double>;
using DoubleBits = Vector<std::uint64_t>;

constexpr double kInfinity = __builtin_inf();
constexpr double kSmallestNormal = 0x1p-1022;
constexpr double kLn2 = 0x1.62e42fefa39efp-1;
// ln 2 in two parts. The first has 32 bits, so its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

/// The sum of c[i] * x^i, by Estrin's scheme: Horner's would be one long chain of dependent steps.
template <int count>
inline Doubles polynomial(Doubles x, const double* c) {
  if constexpr (count == 1) {
    return splat(c[0]);
  } else {
    constexpr int low = count > 8 ? 8 : count > 4 ? 4 : count > 2 ? 2 : 1;
    Doubles power = x;
    for (int degree = 1; degree < low; degree *= 2) power *= power;
    return polynomial<low>(x, c) + power * polynomial<count - low>(x, c + low);
  }
}

/// mantissa * 2^exponent, with the mantissa in [sqrt(1/2), sqrt(2)).
struct Factored {
  Doubles mantissa;
  Doubles exponent;
};

/// For x that is positive, finite and normal.
inline Factored factor_normal(Doubles x) {
  constexpr std::uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
  const DoubleBits shifted = as<std::uint64_t>(x) + (one - root_half);
  // Below AVX-512 nothing converts 64-bit integers, so the exponent is laid into the bits of 2^52.
  return {as<double>((shifted & 0x000fffffffffffff) + root_half),
          as<double>(shifted >> 52 | 0x4330000000000000) - (0x1p52 + 1023)};
}

/// For x that is positive and finite.
inline Factored factor(Doubles x) {
  const auto subnormal = x < kSmallestNormal;
  const Factored parts = factor_normal(subnormal ? x * 0x1p54 : x);
  return {parts.mantissa, subnormal ? parts.exponent - 54 : parts.exponent};
}

/// With s = f / (2 + f), log(1 + f) = 2 * atanh(s) = 2s + s * atanh_tail(s). For |s| <= 0.1716.
inline Doubles atanh_tail(Doubles s) {
  // A Chebyshev fit, near to 2/3, 2/5, 2/7, ...
  static constexpr double c[] = {0.666666666666667,   0.39999999999899444, 0.2857142862600327,
                                 0.22222211130259878, 0.18182889455674947, 0.15331710618210773,
                                 0.14616585424888623};
  const Doubles square = s * s;
  return square * polynomial<7>(square, c);
}

/// log((1 + f) * 2^exponent), for 1 + f in the range of a mantissa.
inline Doubles log_of_parts(Doubles f, Doubles exponent) {
  const Doubles s = f / (2.0 + f);
  // 2s = f - s * f, which leaves the leading term free of rounding.
  return exponent * kLn2 + (f - s * (f - atanh_tail(s)));
}

/// log(x) for x that is positive, finite and normal; anything else gives a meaningless number.
inline Doubles log_normal(Doubles x) {
  const Factored parts = factor_normal(x);
  return log_of_parts(parts.mantissa - 1.0, parts.exponent);
}

/// log(x + error) for such an x, where `error` is what x lost in rounding.
inline Doubles log_normal(Doubles x, Doubles error) {
  const Factored parts = factor_normal(x);
  const Doubles scale = as<double>(as<std::uint64_t>(parts.mantissa) - as<std::uint64_t>(x) +
                                   as<std::uint64_t>(splat(4.0)));  // 4 / 2^exponent is normal.
  return log_of_parts((parts.mantissa - 1.0) + error * scale * 0.25, parts.exponent);
}

/// The logarithm of zero, infinity, NaN or a negative number.
inline Doubles log_special(Doubles x) {
  return x == 0.0 ? splat(-kInfinity) : x < 0.0 ? splat(__builtin_nan("")) : x;
}

inline Doubles log(Doubles x) {
  // One unsigned comparison finds every lane that is not positive, finite and normal.
  if (!any(as<std::uint64_t>(x) - (1ull << 52) >= 0x7feull << 52)) [[likely]] {
    return log_normal(x);
  }
  const Factored parts = factor(x);
  const Doubles result = log_of_parts(parts.mantissa - 1.0, parts.exponent);
  return x > 0.0 ? (x < kInfinity ? result : x) : log_special(x);
}

/// log(1 + x) for finite x > -1; anything else gives a meaningless number.
inline Doubles log1p_finite(Doubles x) {
  const Doubles sum = 1.0 + x;
  return log_normal(sum, x - (sum - 1.0));
}

inline Doubles log1p(Doubles x) {
  return x > -1.0 ? (x < kInfinity ? log1p_finite(x) : x) : log_special(1.0 + x);
}

// Adding this rounds a number below 2^51 to a whole one, and leaves that in the low bits.
constexpr double kRounder = 0x1.8p52;

inline Doubles round_small(Doubles x) { return (x + kRounder) - kRounder; }

/// 2^n for whole n from -1022 to 1023.
inline Doubles power_of_two(Doubles n) {
  return as<double>(as<std::uint64_t>(n + (kRounder + 1023)) << 52);
}

/// x * 2^n for x near 1 and whole |n| <= 2000. Two steps let it overflow and underflow properly.
inline Doubles scale_by_power_of_two(Doubles x, Doubles n) {
  const Doubles half = round_small(0.5 * n);
  return x * power_of_two(half) * power_of_two(n - half);
}

/// exp(r) - 1 - r for |r| <= ln(2) / 2.
inline Doubles exp_curve(Doubles r) {
  // A Chebyshev fit, near to 1/2!, 1/3!, 1/4!, ...
  static constexpr double c[] = {0.5,
                                 0.1666666666666667,
                                 0.04166666666666667,
                                 0.008333333333326136,
                                 0.0013888888888883748,
                                 0.00019841269874820627,
                                 2.4801587325547743e-05,
                                 2.7557255400206422e-06,
                                 2.75572736431103e-07,
                                 2.5105217004720745e-08,
                                 2.0914686968086876e-09};
  return r * r * polynomial<11>(r, c);
}

inline Doubles expm1_reduced(Doubles r) { return r + exp_curve(r); }

/// exp(x) as (1 + excess) * 2^exponent.
struct Exponential {
  Doubles excess;
  Doubles exponent;
  Doubles curve;  // Where the exponent is 0, this is exp(x) - 1 - x.
};

inline Exponential exponential_parts(Doubles x) {
  x = min(max(x, splat(-750.0)),
          splat(750.0));  // With the operands in this order, a NaN passes through.
  const Doubles n = round_small(x * (1 / kLn2));
  const Doubles r = (x - n * kLn2High) - n * kLn2Low, curve = exp_curve(r);
  return {r + curve, n, curve};
}

inline Doubles exp(Doubles x) {
  const Exponential parts = exponential_parts(x);
  return scale_by_power_of_two(1.0 + parts.excess, parts.exponent);
}

inline Doubles expm1(Doubles x) {
  const Exponential parts = exponential_parts(max(x, splat(-40.0)));
  const Doubles inverse_scale = power_of_two(-min(parts.exponent, splat(1000.0)));
  return scale_by_power_of_two(parts.excess + (1.0 - inverse_scale), parts.exponent);
}

/// x^y for x >= 0 (negative x gives NaN) and finite |y| < 2^40, within 3 + |y| ulp.
inline Doubles pow(Doubles x, double y) {
  if (y == 0) return splat(1.0);
  const Factored parts = factor(x);
  // exp(y * log(x)) would magnify the logarithm's rounding up to 700 times. Instead the result is
  // 2^twos * exp(rest), where `twos` is exact because it takes only the first 32 bits of y.
  const double y_high = as<double>(as<std::uint64_t>(splat(y)) >> 21 << 21)[0];
  const Doubles twos = y_high * parts.exponent;
  const Doubles rest =
      (y - y_high) * kLn2 * parts.exponent + y * log_of_parts(parts.mantissa - 1.0, Doubles{});
  const Doubles n = round_small(twos + rest * (1 / kLn2));
  const Doubles result = scale_by_power_of_two(1.0 + expm1_reduced((twos - n) * kLn2 + rest),
                                               min(max(n, splat(-1100.0)), splat(1100.0)));
  const Doubles at_zero = splat(y > 0 ? 0 : kInfinity), at_infinity = splat(y > 0 ? kInfinity : 0);
  return x > 0.0 ? (x < kInfinity ? result : at_infinity)
                 : (x == 0.0 ? at_zero : splat(__builtin_nan("")));
}

}  // namespace
}  // namespace metricore::simd
