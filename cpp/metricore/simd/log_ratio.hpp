#pragma once

#include "metricore/simd/masks.hpp"
#include "metricore/simd/math.hpp"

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

}  // namespace
}  // namespace metricore::simd
