#pragma once

#include <cmath>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// The double nearest to part / whole, for 0 <= part <= whole < 2^127.
inline double exact_share(WideCount part, WideCount whole) {
  if (whole >> 53 == 0 || part == 0) return static_cast<double>(part) / static_cast<double>(whole);
  // Long division, until the quotient has two bits more than a double.
  std::uint64_t quotient = 0;
  int exponent = 1;
  for (; quotient >> 54 == 0; part <<= 1, --exponent) {
    quotient = 2 * quotient + (part >= whole);
    if (part >= whole) part -= whole;
  }
  return std::ldexp(static_cast<double>(quotient | (part != 0)), exponent);
}

}  // namespace metricore
