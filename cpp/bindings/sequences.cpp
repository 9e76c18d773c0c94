// Lists and tuples of numbers as arrays, in one pass and with the dtype that NumPy would give them.
// The caller keeps the GIL and runs no Python code meanwhile, so any thread may read the items.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "bindings/columns.hpp"
#include "metricore/runtime/thread_pool.hpp"
#include "metricore/runtime/uninterrupted.hpp"

namespace metricore::bindings {
namespace {

// From here on, floats may stand beside integers that they cannot hold. Python looks into that.
constexpr std::int64_t kFirstInexact = std::int64_t{1} << 53;

PyTypeObject *numpy_scalar_type = nullptr, *numpy_double_type = nullptr;

bool is_sequence(PyObject* value) { return PyList_CheckExact(value) || PyTuple_CheckExact(value); }

std::span<PyObject* const> items_of(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), std::size_t(PySequence_Fast_GET_SIZE(sequence))};
}

bool is_row_of(PyObject* row, Count width) {
  return is_sequence(row) && std::ssize(items_of(row)) == width;
}

bool is_small_or_not_finite(double value) {
  return !(std::abs(value) >= kFirstInexact) || std::isinf(value);
}

// Each of these reads one item, and is false for one that its type does not hold.

bool read_item(PyObject* item, bool& out) {
  out = item == Py_True;
  return PyBool_Check(item);
}

inline bool read_item(PyObject* item, std::int64_t& out) {
  if (!PyLong_CheckExact(item) && !PyBool_Check(item)) return false;
  // The call below has a branch for each sign, which labels of 0 and 1 would mispredict.
  auto* const number = reinterpret_cast<PyLongObject*>(item);
#if PY_VERSION_HEX >= 0x030c0000
  if (PyUnstable_Long_IsCompact(number)) return out = PyUnstable_Long_CompactValue(number), true;
#else
  if (std::abs(Py_SIZE(item)) <= 1) return out = Py_SIZE(item) * Count{number->ob_digit[0]}, true;
#endif
  int overflows;
  out = PyLong_AsLongLongAndOverflow(item, &overflows);
  return overflows == 0;
}

inline bool read_item(PyObject* item, double& out) {
  if (PyFloat_CheckExact(item) || Py_TYPE(item) == numpy_double_type) [[likely]] {
    return is_small_or_not_finite(out = PyFloat_AS_DOUBLE(item));
  }
  std::int64_t whole;
  return read_item(item, whole) && is_small_or_not_finite(out = static_cast<double>(whole));
}

/// The layout of NumPy's scalars, as in its header arrayscalars.h.
template <class T>
struct NumpyScalar {
  PyObject head;
  T value;
};

/// A flat sequence, or one of equally long rows.
class Sequence {
 public:
  explicit Sequence(PyObject* values) : values_(values), shape_{std::ssize(items_of(values))} {
    if (shape_[0] > 0) first_ = items_of(values)[0];
    if (!first_ || !is_sequence(first_)) return;
    shape_.push_back(std::ssize(items_of(first_)));
    // Before any array is made, since one long row would ask for a huge one.
    const auto is_as_long = [&](PyObject* row) { return is_row_of(row, shape_[1]); };
    const bool is_matrix = shape_[1] > 0 && std::ranges::all_of(items_of(values), is_as_long);
    first_ = is_matrix ? items_of(first_)[0] : nullptr;
  }

  /// Null if there is none, or the rows differ in length.
  PyObject* first() const { return first_; }

  /// None unless `read(item, out)` takes every item.
  template <class T, class Read>
  py::object to_array(const py::dtype& dtype, const Read& read) const {
    py::array array(dtype, shape_);
    const std::span<PyObject* const> rows = items_of(values_);
    if (std::ssize(rows) != shape_[0]) return py::none();
    const auto read_all = [&](std::span<PyObject* const> items, T* out) {
      for (std::size_t at = 0; at < items.size(); ++at) {
        if (at + kAhead < items.size()) __builtin_prefetch(&items[at + kAhead]->ob_type);
        if (!read(items[at], out[at])) return false;
      }
      return true;
    };
    const Count width = shape_.size() == 1 ? 1 : shape_[1];
    const auto read_rows = [&, out = static_cast<T*>(array.mutable_data())](Count row, Count end) {
      if (shape_.size() == 1) return read_all(rows.subspan(row, end - row), out + row);
      for (; row < end; ++row) {
        if (!is_row_of(rows[row], width)) return false;
        if (!read_all(items_of(rows[row]), out + row * width)) return false;
      }
      return true;
    };
    std::atomic<bool> is_read = true;
    const Uninterrupted scope;
    ThreadPool(shape_[0] * width)
        .run_spans(shape_[0], ceil_div(kTaskItems, width), [&](Count row, Count end, int) {
          if (is_read && !read_rows(row, end)) is_read = false;
        });
    return is_read ? py::object(array) : py::none();
  }

  template <class T>
  py::object of_python_numbers() const {
    return to_array<T>(py::dtype::of<T>(),
                       [](PyObject* item, T& out) { return read_item(item, out); });
  }

  template <class T>
  py::object of_numpy_scalars(const py::dtype& dtype, PyTypeObject* type) const {
    return to_array<T>(dtype, [type](PyObject* item, T& out) {
      if (Py_TYPE(item) != type) return false;
      out = reinterpret_cast<const NumpyScalar<T>*>(item)->value;
      return std::is_integral_v<T> || is_small_or_not_finite(out);
    });
  }

 private:
  static constexpr Count kAhead = 64, kTaskItems = 32'768;

  PyObject* values_;
  std::vector<py::ssize_t> shape_;
  PyObject* first_ = nullptr;
};

py::object read_numpy_scalars(const Sequence& sequence, PyTypeObject* type) {
  if (PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE)) return py::none();  // Somebody's subclass.
  const py::dtype dtype = py::handle(sequence.first()).attr("dtype");
  const char kind = dtype.kind();
  const auto size = dtype.itemsize();
  if (!std::strchr("?bBhHiIlLqQef", dtype.char_()) || !std::strchr("biuf", kind)) return py::none();
  if (kind == 'f' && size == 4) return sequence.of_numpy_scalars<float>(dtype, type);
  if (size == 1) return sequence.of_numpy_scalars<std::uint8_t>(dtype, type);
  if (size == 2) return sequence.of_numpy_scalars<std::uint16_t>(dtype, type);
  if (size == 4) return sequence.of_numpy_scalars<std::uint32_t>(dtype, type);
  return sequence.of_numpy_scalars<std::uint64_t>(dtype, type);
}

/// Without a GIL, only the outer list is locked against other threads, so its rows are copied.
py::object with_steady_rows(py::handle values) {
#if defined(Py_GIL_DISABLED)
  if (const auto items = items_of(values.ptr()); !items.empty() && is_sequence(items[0])) {
    py::list rows;
    for (const py::handle row : py::tuple(py::reinterpret_borrow<py::object>(values))) {
      const auto own = py::reinterpret_borrow<py::object>(row);
      rows.append(is_sequence(own.ptr()) ? py::object(py::tuple(own)) : own);
    }
    return std::move(rows);
  }
#endif
  return py::reinterpret_borrow<py::object>(values);
}

/// None for whatever needs a closer look: None, huge numbers, other types, rows of unequal length.
py::object read_numbers(py::handle values) {
  if (!is_sequence(values.ptr())) return py::none();
  const py::scoped_critical_section lock(values);
  const py::object steady = with_steady_rows(values);
  const Sequence sequence(steady.ptr());
  if (!sequence.first()) return py::none();
  PyTypeObject* const type = Py_TYPE(sequence.first());
  const bool is_whole = type == &PyBool_Type || type == &PyLong_Type;
  if (!is_whole && type != &PyFloat_Type && type != numpy_double_type) {
    return PyType_IsSubtype(type, numpy_scalar_type) ? read_numpy_scalars(sequence, type)
                                                     : py::none();
  }
  py::object array = type == &PyBool_Type ? sequence.of_python_numbers<bool>() : py::none();
  if (array.is_none() && is_whole) array = sequence.of_python_numbers<std::int64_t>();
  return array.is_none() ? sequence.of_python_numbers<double>() : array;
}

}  // namespace

void register_sequences(py::module_& module) {
  const py::module_ numpy = py::module_::import("numpy");
  numpy_scalar_type = reinterpret_cast<PyTypeObject*>(py::object(numpy.attr("generic")).ptr());
  numpy_double_type = reinterpret_cast<PyTypeObject*>(py::object(numpy.attr("float64")).ptr());
  module.def("read_numbers", &read_numbers);
}

}  // namespace metricore::bindings
