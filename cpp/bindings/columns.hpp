#pragma once

// From Python objects to the core's views. Python's `_inputs` has already turned every other
// container into an ndarray or a ForeignColumn.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <optional>
#include <vector>

#include "bindings/gil.hpp"
#include "metricore/columns/column.hpp"
#include "metricore/columns/matrix.hpp"

namespace metricore::bindings {

namespace py = pybind11;

/// A column that NumPy cannot view: chunked, bit-packed or bfloat16.
struct ForeignColumn {
  ElementType type;
  std::vector<Chunk> chunks;
  std::shared_ptr<const void> owner;
};

/// Subclasses do not count, since they include masked arrays.
bool is_exact_ndarray(py::handle values);

/// Such an array of one dimension, with numbers that `column_from` takes.
bool is_plain_column(py::handle values);

ElementType element_type(const py::dtype& dtype, std::string_view name);
bool is_byte_swapped(const py::dtype& dtype);

/// The NumPy type that holds every value of `type`.
py::dtype dtype_holding(ElementType type);

/// Views a ForeignColumn, a 1-D array or a column vector, which must outlive the view.
Column column_from(py::handle values, std::string_view name);
std::optional<Column> optional_column_from(py::handle values, std::string_view name);

/// Views a 2-D array, or as a single column whatever `column_from` takes.
Matrix matrix_from(py::handle values, std::string_view name);

}  // namespace metricore::bindings
