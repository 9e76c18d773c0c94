#pragma once

// The sums that split the squared error of several models into bias, variance and noise.

#include "metricore/columns/matrix.hpp"

namespace metricore::stats {

/// Each is a mean over rows. A row's variance has its number of columns for a divisor.
struct RowSpreads {
  double first_variance;
  double second_variance;
  double squared_gap;  // Between the row's two means.
};

/// Throws on empty input, unequal numbers of rows, NaN and infinity.
RowSpreads compare_rows(const Matrix& first, const Matrix& second);

}  // namespace metricore::stats
