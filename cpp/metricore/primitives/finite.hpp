#pragma once

#include "metricore/columns/matrix.hpp"

namespace metricore {

/// As `require_finite`, for input that no kernel has seen, and that is most likely fine.
void check_finite(const Matrix& matrix);

}  // namespace metricore
