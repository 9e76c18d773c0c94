// Codes for the strings in lists and NumPy arrays.

#include "bindings/texts.hpp"
#include "metricore/columns/checks.hpp"
#include "metricore/columns/text_encoder.hpp"
#include "metricore/runtime/read_ahead.hpp"
#include "metricore/runtime/uninterrupted.hpp"

namespace metricore::bindings {
namespace {

/// Thrown for an entry that is anything else, such as None.
struct NoString {};

PyTypeObject* numpy_str_type = nullptr;

/// Other subclasses of str may have their own idea of equality.
bool is_plain_str(PyObject* value) {
  if (!value || (!PyUnicode_CheckExact(value) && Py_TYPE(value) != numpy_str_type)) return false;
#if PY_VERSION_HEX < 0x030c0000
  if (!PyUnicode_IS_READY(value)) return false;
#endif
  return true;
}

/// Strings never change, so any thread may read them while the caller keeps the GIL.
TextRows str_objects(const char* pointers, Count stride) {
  return [=](Count begin, Count count, Text* texts, std::string& buffer) {
    PyObject* objects[kTextBlockRows];
    for (Count row = 0; row < count; ++row) {
      std::memcpy(&objects[row], pointers + (begin + row) * stride, sizeof(PyObject*));
      __builtin_prefetch(objects[row]);
      read_ahead(objects[row], sizeof(PyASCIIObject) + 8);
    }
    std::size_t room = 0;
    for (Count row = 0; row < count; ++row) {
      PyObject* const value = objects[row];
      if (!is_plain_str(value)) throw NoString{};
      const std::size_t length = PyUnicode_GET_LENGTH(value);
      if (PyUnicode_IS_ASCII(value)) {
        texts[row] = Text::of({static_cast<const char*>(PyUnicode_DATA(value)), length});
      } else {
        room += 4 * length;
      }
    }
    if (room == 0) return;
    buffer.resize(room);
    char* end = buffer.data();
    for (Count row = 0; row < count; ++row) {
      PyObject* const value = objects[row];
      if (PyUnicode_IS_ASCII(value)) continue;
      char* const start = end;
      end = write_utf8(static_cast<const char*>(PyUnicode_DATA(value)), PyUnicode_GET_LENGTH(value),
                       PyUnicode_KIND(value), start);
      texts[row] = Text::of({start, end});
    }
  };
}

/// Rows `first` to `first + count` of a container whose strings other Python code could free.
void encode_guarded(py::handle values, Count rows, Count first, Count count, TextEncoder& encoder,
                    std::int32_t* codes) {
  const Uninterrupted scope;
  const py::scoped_critical_section lock(values);
  if (!py::isinstance<py::array>(values)) {
    if (PySequence_Fast_GET_SIZE(values.ptr()) != rows) fail_on_changed_input();
    const auto* const items = reinterpret_cast<char*>(PySequence_Fast_ITEMS(values.ptr()) + first);
    return encoder.encode(str_objects(items, sizeof(PyObject*)), count, codes + first);
  }
  const auto array = py::reinterpret_borrow<py::array>(values);
  if (array.ndim() != 1 || array.shape(0) != rows) fail_on_changed_input();
  const Count stride = array.strides(0);
  const char* const data = static_cast<const char*>(array.data()) + first * stride;
  encoder.encode(str_objects(data, stride), count, codes + first);
}

/// (codes, Texts) for a list, a tuple or a 1-D array in native byte order. None unless all entries
/// are strings.
py::object encode_strings(py::handle values) {
  const bool is_array = py::isinstance<py::array>(values);
  if (!is_array && !PyList_CheckExact(values.ptr()) && !PyTuple_CheckExact(values.ptr())) {
    return py::none();
  }
  const char kind = is_array ? py::reinterpret_borrow<py::array>(values).dtype().kind() : 'O';
  const Count rows = py::len(values);
  if (!std::strchr("OSU", kind)) return py::none();
  if (kind == 'O' && (rows == 0 || !is_plain_str(py::object(values[py::int_(0)]).ptr()))) {
    return py::none();
  }
  py::array_t<std::int32_t> codes(rows);
  std::int32_t* const out = codes.mutable_data();
  TextEncoder encoder;
  if (kind == 'U' || kind == 'S') {
    const auto array = py::reinterpret_borrow<py::array>(values);
    const char* const data = static_cast<const char*>(array.data());
    const TextRows texts = kind == 'S'
                               ? padded_bytes(data, array.strides(0), array.itemsize())
                               : padded_code_points(data, array.strides(0), array.itemsize() / 4);
    without_gil_if_long(rows, [&] { encoder.encode(texts, rows, out); });
  } else {
    constexpr Count kRowsBetweenPolls = 1 << 22;
    for (Count first = 0; first < rows; first += kRowsBetweenPolls) {
      if (first > 0) poll_interrupt();
      try {
        encode_guarded(values, rows, first, std::min(kRowsBetweenPolls, rows - first), encoder,
                       out);
      } catch (const NoString&) {
        return py::none();
      }
    }
  }
  return py::make_tuple(codes, OwnedTexts{std::move(encoder).finish(), kind == 'S'});
}

}  // namespace

void register_strings(py::module_& module) {
  const py::object str_type = py::module_::import("numpy").attr("str_");
  numpy_str_type = reinterpret_cast<PyTypeObject*>(str_type.ptr());
  module.def("encode_strings", &encode_strings);
}

}  // namespace metricore::bindings
