#pragma once

// Spread in one pass, whatever the offset. Sums about a value from the data are exactly zero for a
// constant, and lose no digits unless that value lies far from the mean. In that case a second pass
// sums about the mean.

#include <cmath>

#include "metricore/kernels/common/wide_values.hpp"
#include "metricore/primitives/reducer.hpp"

namespace metricore {

/// Each pass gains 15 digits, and doubles that can be squared span 310.
inline constexpr int kMostCenteringPasses = 24;

inline WideNumber operator+(WideNumber number, double offset) {
  const double step = number.remainder + offset;
  const double moved = number.rounded + step, taken = moved - number.rounded;
  return {moved, (number.rounded - (moved - taken)) + (step - taken)};
}

inline double operator-(WideNumber first, WideNumber second) {
  return (first.rounded - second.rounded) + (first.remainder - second.remainder);
}

inline WideNumber first_of(WideValues values) {
  return {*values.rounded, values.remainders ? *values.remainders : 0};
}

/// A mean and the sum of squares about it, from sums about some other center.
struct CenteredSums {
  double offset;  // Of the mean from that center.
  double squares;
  bool cancelled;  // Whether so many digits were lost that a nearer center is needed.

  /// The sum of the deviations is at `sum_term`, and that of their squares follows it.
  CenteredSums(const Totals& totals, Count sum_term) {
    const double about_center = totals.sums[sum_term + 1];
    offset = totals.mean(sum_term);
    squares =
        std::isinf(about_center) ? about_center : about_center - offset * totals.sums[sum_term];
    cancelled = 32 * std::abs(squares) < std::abs(about_center);
  }
};

/// Whether the squares have underflowed, so that the values would wrongly look constant.
inline bool is_too_small_to_square(double typical_value, double variance) {
  return typical_value != 0 && std::abs(typical_value) <= 1e-130 && std::abs(variance) < 1e-290;
}

/// A row that has weight. It comes from the middle, where sorted input is typical too.
inline Count typical_row(Count rows, const std::optional<Column>& weights) {
  for (Count step = 0; weights && step < rows; ++step) {
    const Count row = (rows / 2 + step) % rows;
    double buffer;
    if (*weights->read(row, 1, &buffer) != 0) return row;
  }
  return rows / 2;
}

}  // namespace metricore
