#pragma once

#include <cstdint>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Small steps on a value per row. Each writes whole vectors.
struct RowValueKernels {
  /// Multiplies each value by its weight. A weight of zero gives zero, even from infinity.
  void (*weigh)(const double* weights, Count count, double* values);

  /// The same, with one weight for the rows that are marked 0, and one for those marked 1.
  void (*weigh_by_mark)(const double* marks, double negative, double positive, Count count,
                        double* values);

  /// These two write 1 where their condition holds, and 0 elsewhere.
  void (*differ)(const std::int32_t* first, const std::int32_t* second, Count count, double* out);
  void (*exceed)(double limit, Count count, double* values);

  static const RowValueKernels baseline, avx2, avx512;
};

}  // namespace metricore
