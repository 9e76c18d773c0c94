#pragma once

// From Python's descriptions of metrics to the core's. The names come from tables beside the enums.

#include "bindings/columns.hpp"
#include "metricore/columns/checks.hpp"
#include "metricore/kernels/probability/binary_losses.hpp"
#include "metricore/kernels/regression/regression_rows.hpp"
#include "metricore/metrics/thresholds/sweep_formulas.hpp"

namespace metricore::bindings {

/// Views a str. It skips pybind11's caster, whose cost would show in a call of a microsecond.
inline std::string_view text_from(py::handle text) {
  Py_ssize_t size;
  const char* const data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (!data) throw py::error_already_set();
  return {data, static_cast<std::size_t>(size)};
}

template <class Value, std::size_t size>
Value value_named(py::handle name, const Named<Value> (&table)[size]) {
  const std::string_view text = text_from(name);
  for (const auto& [known, value] : table) {
    if (known == text) return value;
  }
  fail("The core knows no '", text, "'.");
}

inline RegressionLoss regression_loss_from(py::handle name, double parameter) {
  return {value_named(name, kRegressionLossNames), parameter};
}

/// The formulas that are a loss, and need no parameter from the caller.
inline BinaryFormula binary_formula_from(py::handle name) {
  static constexpr Named<BinaryFormula> kNames[] = {
      {"log_loss", BinaryFormula::log_loss},
      {"squared_error", BinaryFormula::squared_error},
      {"hinge", BinaryFormula::hinge},
  };
  return value_named(name, kNames);
}

/// From (kind, goal, limited, low, high, if_none).
inline SweepFormula sweep_formula_from(py::handle tuple) {
  if (!PyTuple_Check(tuple.ptr()) || PyTuple_GET_SIZE(tuple.ptr()) != 6) {
    throw py::type_error("A sweep formula is a tuple of six fields.");
  }
  const auto field = [=](int index) { return py::handle(PyTuple_GET_ITEM(tuple.ptr(), index)); };
  SweepFormula formula{.kind = value_named(field(0), kSweepKindNames),
                       .low = field(3).cast<double>(),
                       .high = field(4).cast<double>(),
                       .if_none = field(5).cast<double>()};
  if (formula.kind == SweepFormula::crossing) {
    formula.axis = value_named(field(2), kCrossingAxisNames);
  } else if (formula.kind != SweepFormula::best) {
    return formula;
  } else if (!text_from(field(2)).empty()) {
    formula.limited = {value_named(field(2), kMeasureNames)};
  }
  formula.goal = {value_named(field(1), kMeasureNames)};
  return formula;
}

inline std::vector<SweepFormula> sweep_formulas_from(py::handle sequence) {
  const auto items = py::reinterpret_steal<py::tuple>(PySequence_Tuple(sequence.ptr()));
  if (!items) throw py::error_already_set();
  std::vector<SweepFormula> formulas;
  for (const py::handle item : items) formulas.push_back(sweep_formula_from(item));
  return formulas;
}

}  // namespace metricore::bindings
