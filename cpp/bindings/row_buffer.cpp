// Checks a small batch and copies it behind those before. No call here runs Python code or lets go
// of the GIL, so other threads, signals and forks find a batch whole or not at all.

#include <array>
#include <cstring>

#include "bindings/columns.hpp"
#include "bindings/dlpack_abi.hpp"
#include "metricore/engine/value_set.hpp"

namespace metricore::bindings {
namespace {

/// Where the values of a batch's column lie.
struct GivenValues {
  const std::byte* data;
  Matrix::Axis rows, columns;
};

template <std::size_t kSize>
void gather_values(const GivenValues& given, std::byte* out) {
  const auto [data, rows, columns] = given;
  for (Count column = 0; column < columns.size; ++column) {
    for (Count row = 0; row < rows.size; ++row) {
      std::memcpy(out + (row * columns.size + column) * kSize,
                  data + row * rows.stride + column * columns.stride, kSize);
    }
  }
}

class BufferedColumn {
 public:
  /// From (array, low, high, is_whole, classes, sum_tolerance).
  explicit BufferedColumn(const py::tuple& column)
      : array_(column[0].cast<py::array>()),
        dtype_(array_.dtype()),
        type_(element_type(dtype_, "A buffer")),
        size_(size_of(type_)),
        width_(array_.ndim() == 2 ? array_.shape(1) : 1),
        data_(static_cast<std::byte*>(array_.mutable_data())),
        allowed_{column[1].cast<double>(), column[2].cast<double>(), column[3].cast<bool>(),
                 column[4].cast<std::vector<double>>(), column[5].cast<std::optional<double>>()} {
    const bool is_plain = (array_.flags() & py::array::c_style) && !is_byte_swapped(dtype_);
    if (!is_plain || array_.ndim() < 1 || array_.ndim() > 2 || width_ == 0) {
      fail("A buffer is a contiguous column or matrix.");
    }
  }

  Count capacity() const { return array_.shape(0); }

  /// Of an ndarray or a DLPack capsule whose rows have this column's type and shape.
  std::optional<GivenValues> view(py::handle values) const {
    if (is_exact_ndarray(values)) {
      const auto array = py::reinterpret_borrow<py::array>(values);
      const py::dtype dtype = array.dtype();
      if (!has_type(dtype.kind(), dtype.itemsize()) || is_byte_swapped(dtype)) return std::nullopt;
      return view(array.data(), array.ndim(), array.shape(), array.strides(), 1);
    }
    if (!PyCapsule_IsValid(values.ptr(), "dltensor")) return std::nullopt;
    const auto& tensor =
        *static_cast<const dlpack::Tensor*>(PyCapsule_GetPointer(values.ptr(), "dltensor"));
    constexpr std::string_view kKinds = "iuf???b";  // By type code.
    constexpr int kCpu = 1;
    const char kind = tensor.type_code < kKinds.size() ? kKinds[tensor.type_code] : '?';
    const bool is_readable = tensor.device_type == kCpu && tensor.data && tensor.lanes == 1;
    if (!is_readable || !has_type(kind, tensor.bits / 8)) return std::nullopt;
    const std::int64_t row_major[] = {width_, 1};
    return view(static_cast<const std::byte*>(tensor.data) + tensor.byte_offset, tensor.ndim,
                tensor.shape, tensor.strides ? tensor.strides : row_major, size_);
  }

  /// It checks the copy, which no other thread can change.
  bool write(const GivenValues& given, Count first_row) const {
    const Count row_bytes = width_ * size_;
    std::byte* const out = data_ + first_row * row_bytes;
    if (given.rows.stride == row_bytes && (width_ == 1 || given.columns.stride == size_)) {
      std::memcpy(out, given.data, given.rows.size * row_bytes);
    } else if (size_ <= 2) {
      size_ == 1 ? gather_values<1>(given, out) : gather_values<2>(given, out);
    } else {
      size_ == 4 ? gather_values<4>(given, out) : gather_values<8>(given, out);
    }
    return allowed_.contains(Matrix("", type_, out, {given.rows.size, row_bytes}, {width_, size_}));
  }

 private:
  bool has_type(char kind, Count size) const { return kind == dtype_.kind() && size == size_; }

  /// `unit` is the number of bytes that the strides count in.
  template <class Size>
  std::optional<GivenValues> view(const void* data, Count axes, const Size* shape,
                                  const Size* strides, Count unit) const {
    if (axes != array_.ndim() || (axes == 2 && shape[1] != width_)) return std::nullopt;
    return GivenValues{static_cast<const std::byte*>(data),
                       {shape[0], strides[0] * unit},
                       {width_, axes == 2 ? strides[1] * unit : 0}};
  }

  py::array array_;
  py::dtype dtype_;
  ElementType type_;
  Count size_;
  Count width_;
  std::byte* data_;
  ValueSet allowed_;
};

class RowBuffer {
 public:
  /// The columns are those of `append`. The first is always there.
  explicit RowBuffer(const std::array<std::optional<py::tuple>, 4>& columns) {
    capacity_ = columns_[0].emplace(columns[0].value()).capacity();
    for (std::size_t at = 1; at < columns.size(); ++at) {
      if (!columns[at]) continue;
      capacity_ = std::min(capacity_, columns_[at].emplace(*columns[at]).capacity());
    }
  }

  /// False leaves the buffer as it was: the batch has another form or other values, or no room.
  bool append(py::handle y_true, py::handle y_pred, py::handle weights, py::handle group) {
    const std::array batch{y_true, y_pred, weights, group};
    std::array<std::optional<GivenValues>, 4> given;
    for (std::size_t at = 0; at < batch.size(); ++at) {
      if (!columns_[at] && batch[at].is_none()) continue;
      if (!columns_[at] || !(given[at] = columns_[at]->view(batch[at]))) return false;
      if (given[at]->rows.size != given[0]->rows.size) return false;
    }
    const Count added = given[0]->rows.size;
    if (added == 0 || added > capacity_ - rows_) return false;
    for (std::size_t at = 0; at < batch.size(); ++at) {
      if (given[at] && !columns_[at]->write(*given[at], rows_)) return false;
    }
    rows_ += added;
    return true;
  }

  Count rows() { return rows_; }

  /// No batch is appended after this.
  Count seal() { return capacity_ = rows_; }

 private:
  std::array<std::optional<BufferedColumn>, 4> columns_;
  Count capacity_;
  Count rows_ = 0;
};

}  // namespace

void register_row_buffer(py::module_& module) {
  py::class_<RowBuffer>(module, "RowBuffer")
      .def(py::init<const std::array<std::optional<py::tuple>, 4>&>())
      .def("append", one_at_a_time(&RowBuffer::append))
      .def("rows", one_at_a_time(&RowBuffer::rows))
      .def("seal", one_at_a_time(&RowBuffer::seal));
}

}  // namespace metricore::bindings
