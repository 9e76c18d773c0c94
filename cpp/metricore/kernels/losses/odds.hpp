#pragma once

// The exponential and the logarithm on the narrow ranges that losses of logits need. They take
// fewer steps than the general ones of simd/math.hpp, and are within 4 ulp.

#include "metricore/simd/math.hpp"

namespace metricore::simd {
namespace {

/// smaller / larger, from 0 to 1. Whatever follows can make that division part of its own.
struct Odds {
  Doubles smaller;
  Doubles larger;

  Doubles ratio() const { return smaller / larger; }

  /// Of their sum.
  Doubles share(auto of_smaller) const {
    return (of_smaller ? smaller : larger) / (smaller + larger);
  }

  /// log(1 + ratio).
  Doubles log1p() const {
    const auto is_halved = smaller > 0.4142 * larger;  // Then 1 + x is 2 (1 + (x - 1) / 2).
    const Doubles s = (is_halved ? smaller - larger : smaller) /
                      (smaller + larger * (is_halved ? splat(3.0) : splat(2.0)));
    const Doubles rest = s * (2.0 + atanh_tail(s));
    return is_halved ? rest + kLn2 : rest;
  }
};

/// exp(x) for x <= 0. Its `ratio` holds up to x = 340.
inline Odds odds_of(Doubles x) {
  // The power of two is made 2^512 too large, so that it is normal even if the result is not.
  constexpr double kBias = kRounder + 1023 + 512;
  x = max(x, splat(-750.0));
  const Doubles biased = x * (1 / kLn2) + kBias, n = biased - kBias;
  const Doubles power = as<double>(as<std::uint64_t>(biased) << 52);
  const Doubles r = (x - n * kLn2High) - n * kLn2Low, square = r * r;
  // exp(r) = (even + odd) / (even - odd): a Chebyshev fit, near to Pade's of degree 5.
  const Doubles even =
      30264.50996245949 + square * (3362.625988041943 + square * 30.014582654894365);
  const Doubles odd = r * (15132.254981229746 + square * (420.2917455852016 + square));
  return {(even + odd) * power * 0x1p-512, even - odd};
}

}  // namespace
}  // namespace metricore::simd
