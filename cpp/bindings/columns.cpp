#include "bindings/columns.hpp"

#include "metricore/columns/checks.hpp"
#include "metricore/columns/private_copy.hpp"
#include "metricore/primitives/finite.hpp"
#include "metricore/primitives/read_once.hpp"

namespace metricore::bindings {
namespace {

PyTypeObject* ndarray_type = nullptr;

template <class T>
void copy_rows(const Column& column, void* destination) {
  read_copy(column, 0, column.size(), static_cast<T*>(destination));
}

py::array copy_to_array(const ForeignColumn& foreign) {
  const Column column("", foreign.type, foreign.chunks);
  py::array array(dtype_holding(foreign.type), py::array::ShapeContainer{column.size()});
  void* const out = array.mutable_data();
  const auto size = array.itemsize();
  if (is_floating(foreign.type)) {
    size == 4 ? copy_rows<float>(column, out) : copy_rows<double>(column, out);
  } else if (size <= 2) {
    size == 1 ? copy_rows<std::int8_t>(column, out) : copy_rows<std::int16_t>(column, out);
  } else {
    size == 4 ? copy_rows<std::int32_t>(column, out) : copy_rows<std::int64_t>(column, out);
  }
  return array;
}

ForeignColumn view_bfloat16(const py::array& bits) {
  const Chunk rows{static_cast<const std::byte*>(bits.data()), bits.strides(0), bits.shape(0)};
  return {ElementType::bfloat16, {rows}, std::make_shared<py::object>(bits)};
}

}  // namespace

bool is_exact_ndarray(py::handle values) { return Py_TYPE(values.ptr()) == ndarray_type; }

bool is_plain_column(py::handle values) {
  if (!is_exact_ndarray(values)) return false;
  const auto array = py::reinterpret_borrow<py::array>(values);
  const char kind = array.dtype().kind();
  return array.ndim() == 1 && array.itemsize() <= 8 &&
         (kind == 'f' || kind == 'i' || kind == 'u' || kind == 'b');
}

ElementType element_type(const py::dtype& dtype, std::string_view name) {
  const char kind = dtype.kind();
  const auto size = static_cast<int>(dtype.itemsize());
  if (kind == 'b') return ElementType::boolean;
  if (kind == 'i' || kind == 'u') return integer_type(kind == 'i', size);
  if (kind == 'f' && size <= 8) return floating_type(size);
  fail(name, " has dtype ", std::string(py::str(dtype)), ". Pass real numbers.");
}

bool is_byte_swapped(const py::dtype& dtype) { return dtype.byteorder() == '>'; }

py::dtype dtype_holding(ElementType type) {
  if (is_boolean(type)) return py::dtype::of<bool>();
  if (is_floating(type))
    return size_of(type) == 8 ? py::dtype::of<double>() : py::dtype::of<float>();
  return py::dtype(message(is_unsigned(type) ? "u" : "i", size_of(type)));
}

Column column_from(py::handle values, std::string_view name) {
  if (!py::isinstance<py::array>(values)) {
    const auto& foreign = values.cast<const ForeignColumn&>();
    return {name, foreign.type, foreign.chunks};
  }
  const auto array = py::reinterpret_borrow<py::array>(values);
  if (array.ndim() != 1 && (array.ndim() != 2 || array.shape(1) != 1)) {
    fail(name, " has shape ", std::string(py::str(values.attr("shape"))),
         ". Pass one value per row, as a 1-D array or a single column.");
  }
  const py::dtype dtype = array.dtype();
  const Chunk rows{static_cast<const std::byte*>(array.data()), array.strides(0), array.shape(0)};
  return {name, element_type(dtype, name), rows, is_byte_swapped(dtype)};
}

std::optional<Column> optional_column_from(py::handle values, std::string_view name) {
  if (values.is_none()) return std::nullopt;
  return column_from(values, name);
}

Matrix matrix_from(py::handle values, std::string_view name) {
  if (!py::isinstance<py::array>(values)) return column_from(values, name);
  const auto array = py::reinterpret_borrow<py::array>(values);
  if (array.ndim() != 1 && array.ndim() != 2) {
    fail(name, " has shape ", std::string(py::str(values.attr("shape"))),
         ". Pass a 1-D or 2-D array.");
  }
  const py::dtype dtype = array.dtype();
  const Matrix::Axis rows{array.shape(0), array.strides(0)};
  const auto columns =
      array.ndim() == 1 ? Matrix::Axis{1, 0} : Matrix::Axis{array.shape(1), array.strides(1)};
  const auto* data = static_cast<const std::byte*>(array.data());
  return {name, element_type(dtype, name), data, rows, columns, is_byte_swapped(dtype)};
}

void register_columns(py::module_& module) {
  ndarray_type = Py_TYPE(py::array().ptr());
  const auto size = [](const ForeignColumn& self) {
    return Column("", self.type, self.chunks).size();
  };
  py::class_<ForeignColumn>(module, "ForeignColumn")
      .def_static("from_bfloat16", &view_bfloat16)
      .def("__len__", size)
      .def("__array__", [](const ForeignColumn& self, const py::args&,
                           const py::kwargs&) { return copy_to_array(self); })
      .def_property_readonly("ndim", [](const ForeignColumn&) { return 1; })
      .def_property_readonly(
          "shape", [size](const ForeignColumn& self) { return py::make_tuple(size(self)); })
      .def_property_readonly("dtype",
                             [](const ForeignColumn& self) { return dtype_holding(self.type); });

  module.def("require_finite", [](py::handle values, std::string_view name) {
    const Matrix matrix = matrix_from(values, name);
    without_gil_if_long(matrix.rows() * matrix.columns(), [&] { check_finite(matrix); });
  });
  module.def("read_once", [](const py::array_t<std::uint8_t, py::array::c_style>& bytes) {
    const std::span all(bytes.data(), bytes.size());
    return without_gil([&] { return read_once(all); });
  });
}

}  // namespace metricore::bindings
