#pragma once

// Whether all values of a block are as expected. NaN never is.

#include "metricore/runtime/counts.hpp"

namespace metricore {

struct ValueCheckKernels {
  /// `low` and `high` are included.
  bool (*are_between)(const double* values, Count count, double low, double high);

  bool (*are_either)(const double* values, Count count, double first, double second);

  /// Beyond 2^51, it may take a whole number for a fraction.
  bool (*are_whole)(const double* values, Count count);

  /// Of `rows` rows that lie one after another.
  bool (*add_up_to_one)(const double* values, Count rows, Count columns, double tolerance);

  static const ValueCheckKernels baseline, avx2, avx512;
};

}  // namespace metricore
