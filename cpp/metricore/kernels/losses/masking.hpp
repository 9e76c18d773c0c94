#pragma once

#include "metricore/kernels/probability/loss_terms.hpp"

namespace metricore::simd {
namespace {

/// Subtracted from -inf it leaves -inf, where -inf itself would leave NaN.
constexpr double kLowest = -__DBL_MAX__;

/// A logit may be -inf, which masks its class, but not all logits of a row.
class MaskedCheck {
 public:
  void logit(Doubles values) { check_(max(values, splat(kLowest))); }
  void highest(Doubles of_each_row) { check_(of_each_row); }

  Findings findings() const { return check_.findings(); }

 private:
  RangeCheck check_;
};

}  // namespace
}  // namespace metricore::simd
