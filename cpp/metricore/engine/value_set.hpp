#pragma once

// The values that one column of a batch may hold, if states are to take it without a look.

#include <optional>
#include <vector>

#include "metricore/columns/matrix.hpp"

namespace metricore {

struct ValueSet {
  double low;  // If it is -inf, that may mask any values of a row, but not all.
  double high;
  bool is_whole;
  std::vector<double> classes;          // In increasing order. Empty stands for any value.
  std::optional<double> sum_tolerance;  // How far from 1 a row may add up.

  /// Values are compared as doubles. It says nothing of which value is outside.
  bool contains(const Matrix& values) const;
};

}  // namespace metricore
