#pragma once

#include "bindings/columns.hpp"
#include "metricore/thresholds/scored_rows.hpp"

namespace metricore::bindings {

/// From the tuple that Python's `_thresholds.rows` makes, which must outlive the result.
inline ScoredRows scored_rows_from(const py::tuple& rows) {
  const BinaryLabels labels{column_from(rows[0], "y_true"), rows[1].cast<std::optional<Number>>(),
                            rows[2].cast<Number>(), rows[3].cast<bool>()};
  return {labels, column_from(rows[4], "y_score"), optional_column_from(rows[5], "sample_weight")};
}

}  // namespace metricore::bindings
