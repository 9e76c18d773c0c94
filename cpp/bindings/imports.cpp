// The work on rows that Python's `_inputs` needs: Arrow, DLPack, and codes for objects.

#include "bindings/columns.hpp"
#include "bindings/dlpack_abi.hpp"
#include "bindings/texts.hpp"
#include "metricore/columns/arrow_data.hpp"
#include "metricore/columns/checks.hpp"

namespace metricore::bindings {
namespace {

using Codes = py::array_t<std::int32_t>;

template <class Content>
Content& capsule_content(py::handle capsule, const char* name) {
  void* content = PyCapsule_GetPointer(capsule.ptr(), name);
  if (!content) throw py::error_already_set();
  return *static_cast<Content*>(content);
}

std::shared_ptr<ArrowData> export_arrow(py::handle source) {
  if (py::hasattr(source, "__arrow_c_stream__")) {
    const py::object stream = source.attr("__arrow_c_stream__")();
    return std::make_shared<ArrowData>(
        capsule_content<arrow::Stream>(stream, "arrow_array_stream"));
  }
  const py::tuple capsules = source.attr("__arrow_c_array__")();
  return std::make_shared<ArrowData>(capsule_content<arrow::Schema>(capsules[0], "arrow_schema"),
                                     capsule_content<arrow::Array>(capsules[1], "arrow_array"));
}

/// A ForeignColumn, an array, ArrowStrings, or None for a type that we do not read in place.
py::object import_field(const ArrowField& field, const std::shared_ptr<ArrowData>& owner) {
  if (const auto type = field.number_type()) {
    if (!field.is_dictionary()) return py::cast(ForeignColumn{*type, field.chunks(), owner});
    py::array numbers(*type == ElementType::float16 ? py::dtype("f2") : dtype_holding(*type),
                      py::array::ShapeContainer{field.size()});
    field.decode_numbers(static_cast<std::byte*>(numbers.mutable_data()));
    return numbers;
  }
  if (!field.holds_text() && !field.holds_bytes()) return py::none();
  return py::cast(ArrowStrings{field, owner});
}

py::list import_arrow(py::handle source, std::string_view name) {
  const std::shared_ptr<ArrowData> data = export_arrow(source);
  if (data->is_table()) data->whole().require_no_nulls(name);
  py::list columns;
  for (const ArrowField& field : data->columns()) {
    field.require_no_nulls(name);
    columns.append(import_field(field, data));
  }
  return columns;
}

/// (what `import_field` gives, a flag for each row that is not null or None if none is).
py::tuple import_arrow_with_nulls(py::handle source) {
  const std::shared_ptr<ArrowData> data = export_arrow(source);
  const ArrowField field = data->whole();
  const py::object values = import_field(field, data);
  if (values.is_none() || !field.is_nullable()) return py::make_tuple(values, py::none());
  py::array_t<bool> present(field.size());
  field.mark_present(reinterpret_cast<std::uint8_t*>(present.mutable_data()));
  return py::make_tuple(values, present);
}

/// (a view of the tensor, whether it holds the bits of bfloat16 values). The capsule is left
/// unconsumed as the view's base, so its own destructor frees the tensor.
py::tuple import_dlpack(const py::capsule& capsule, std::string_view name) {
  const bool versioned = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned");
  const dlpack::Tensor& tensor =
      versioned ? capsule_content<dlpack::VersionedTensor>(capsule, "dltensor_versioned").tensor
                : capsule_content<dlpack::Tensor>(capsule, "dltensor");
  const int size = tensor.bits / 8;
  const auto kind = [&]() -> const char* {
    if (tensor.lanes == 1 && size > 0) {
      if (tensor.type_code == dlpack::kInt) return "i";
      if (tensor.type_code == dlpack::kUInt || tensor.type_code == dlpack::kBfloat) return "u";
      if (tensor.type_code == dlpack::kFloat) return "f";
      if (tensor.type_code == dlpack::kBool) return "b";
    }
    fail(name, " is a tensor of complex, packed or 8-bit floating values. Cast it to float32.");
  }();
  const std::vector<py::ssize_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  std::vector<py::ssize_t> strides;
  for (int axis = 0; tensor.strides && axis < tensor.ndim; ++axis) {
    strides.push_back(tensor.strides[axis] * size);
  }
  const py::dtype dtype(message(kind, size));
  const void* data = static_cast<const std::byte*>(tensor.data) + tensor.byte_offset;
  return py::make_tuple(tensor.strides ? py::array(dtype, shape, strides, data, capsule)
                                       : py::array(dtype, shape, data, capsule),
                        tensor.type_code == dlpack::kBfloat);
}

/// (codes, the object of each code) for a 1-D array of hashable objects.
py::tuple encode_objects(const py::array& objects) {
  Codes codes(objects.shape(0));
  std::int32_t* const out = codes.mutable_data();
  py::dict code_of;
  py::list distinct;
  for (Count row = 0; row < objects.shape(0); ++row) {
    PyObject* const stored = *static_cast<PyObject* const*>(objects.data(row));
    const auto value = py::reinterpret_borrow<py::object>(stored ? stored : Py_None);
    if (PyObject* code = PyDict_GetItemWithError(code_of.ptr(), value.ptr())) {
      out[row] = static_cast<std::int32_t>(PyLong_AsLong(code));
    } else {
      if (PyErr_Occurred()) throw py::error_already_set();
      code_of[value] = out[row] = static_cast<std::int32_t>(distinct.size());
      distinct.append(value);
    }
    if (row % 65'536 == 0) poll_interrupt();
  }
  return py::make_tuple(codes, distinct);
}

}  // namespace

void register_texts(py::module_&);
void register_strings(py::module_&);
void register_sequences(py::module_&);

void register_imports(py::module_& module) {
  register_texts(module);
  register_strings(module);
  register_sequences(module);
  module.def("import_arrow", &import_arrow);
  module.def("import_arrow_with_nulls", &import_arrow_with_nulls);
  module.def("import_dlpack", &import_dlpack);
  module.def("encode_objects", &encode_objects);
}

}  // namespace metricore::bindings
