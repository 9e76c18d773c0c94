#pragma once

#include "bindings/columns.hpp"
#include "metricore/metrics/probability/binary_target.hpp"

namespace metricore::bindings {

/// From Python's tuple of the column, its labels, and the positive one or None.
inline BinaryTarget binary_target_from(const py::tuple& target) {
  return {column_from(target[0], "y_true"), target[1].cast<std::vector<Number>>(),
          target[2].cast<std::optional<Number>>()};
}

}  // namespace metricore::bindings
