#pragma once

#include "metricore/columns/column.hpp"

namespace metricore {

/// The area under the straight lines through the points. `x` may rise or fall, but not both.
double trapezoid_area(const Column& x, const Column& y);

}  // namespace metricore
