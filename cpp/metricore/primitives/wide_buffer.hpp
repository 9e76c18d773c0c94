#pragma once

#include "metricore/columns/column.hpp"
#include "metricore/kernels/common/wide_values.hpp"

namespace metricore {

/// Room for one block of any column, with nothing rounded away. Each read replaces the last.
struct WideBuffer {
  alignas(64) double rounded[kBlockRows];
  alignas(64) double remainders[kBlockRows];

  WideValues read(const Column& column, Count begin, Count count);
};

}  // namespace metricore
