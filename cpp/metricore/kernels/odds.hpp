#pragma once

// The exponential and the logarithm on the narrow ranges that losses of logits need. They take
// fewer steps than the general ones of simd_math.hpp, and are within 4 ulp.

#include "metricore/kernels/simd_math.hpp"

namespace metricore::simd {
namespace {

/// exp(x) for x <= 0.
inline Doubles exp_of_negative(Doubles x) {
  // The power of two is made 2^512 too large, so that it is normal even if the result is not.
  constexpr double kBias = kRounder + 1023 + 512;
  x = max(x, splat(-750.0));
  const Doubles biased = x * (1 / kLn2) + kBias, n = biased - kBias;
  const Doubles power = as<double>(as<std::uint64_t>(biased) << 52);
  return (1.0 + expm1_reduced((x - n * kLn2High) - n * kLn2Low)) * power * 0x1p-512;
}

/// log(1 + x) for x from 0 to 1.
inline Doubles log1p_of_fraction(Doubles x) {
  const auto is_halved = x > 0.4142;  // Then 1 + x is 2 (1 + (x - 1) / 2).
  const Doubles s = (is_halved ? x - 1.0 : x) / (x + (is_halved ? splat(3.0) : splat(2.0)));
  const Doubles rest = s * (2.0 + atanh_tail(s));
  return is_halved ? rest + kLn2 : rest;
}

}  // namespace
}  // namespace metricore::simd
