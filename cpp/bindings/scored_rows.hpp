#pragma once

#include "bindings/columns.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore::bindings {

/// Most labels are small integers, and those skip pybind11's slower caster of variants.
inline Number label_from(py::handle label) {
  int overflow = 1;
  const std::int64_t value =
      PyLong_CheckExact(label.ptr()) ? PyLong_AsLongLongAndOverflow(label.ptr(), &overflow) : 0;
  return overflow ? label.cast<Number>() : Number(value);
}

/// From the tuple that the stubs call CoreRows, which must outlive the result.
inline ScoredRows scored_rows_from(const py::tuple& rows) {
  if (rows.size() != 6) throw py::type_error("Scored rows are a tuple of six fields.");
  const auto field = [&](int index) { return py::handle(PyTuple_GET_ITEM(rows.ptr(), index)); };
  const BinaryLabels labels{column_from(field(0), "y_true"),
                            field(1).is_none() ? std::nullopt : std::optional(label_from(field(1))),
                            label_from(field(2)), field(3).cast<bool>()};
  return {labels, column_from(field(4), "y_score"),
          optional_column_from(field(5), "sample_weight")};
}

}  // namespace metricore::bindings
