#pragma once

// A view of one numeric 2-D input where it lies: the counterpart of Column, and built on it.

#include <algorithm>
#include <string_view>

#include "metricore/columns/checks.hpp"
#include "metricore/columns/column.hpp"

namespace metricore {

class Matrix {
 public:
  /// `size` elements, `stride` bytes apart. The stride may be zero or negative.
  struct Axis {
    Count size;
    Count stride;
  };

  /// `name` is the argument's name in errors. It must outlive the matrix, as the data must.
  Matrix(std::string_view name, ElementType type, const std::byte* data, Axis rows, Axis columns,
         bool byte_swapped = false);

  /// A matrix of one column.
  Matrix(const Column& column) : first_column_(column), rows_{column.size(), 0} {}

  std::string_view name() const { return first_column_.name(); }
  ElementType type() const { return first_column_.type(); }
  Count rows() const { return rows_.size; }
  Count columns() const { return columns_.size; }

  /// Whether a row's values lie closer together than a column's, as in C order.
  bool is_row_major() const;

  Column column(Count index) const;

  /// How many whole rows to read at a time, so that they stay in cache: from 1 to kBlockRows.
  /// It depends on the shape alone.
  Count rows_per_block() const;

  /// `count` whole rows from `begin` as T, row after row: a pointer into the input if it is laid
  /// out so, else `buffer`, filled with `count * columns()` values. T is as for Column::read.
  template <class T>
  const T* read_rows(Count begin, Count count, T* buffer) const;

  /// One value, for samples and messages; too slow for a pass over the data.
  Number at(Count row, Count index) const { return column(index).at(row); }

 private:
  /// The values along `axis`, starting from the given one.
  Column line(Count row, Count index, Axis axis) const;

  Column first_column_;
  const std::byte* data_ = nullptr;  // Unused where there is one column.
  Axis rows_;
  Axis columns_ = {1, 0};
  bool byte_swapped_ = false;
};

template <class T>
const T* Matrix::read_rows(Count begin, Count count, T* buffer) const {
  const Count width = columns();
  if (width == 1) return first_column_.read(begin, count, buffer);
  if (rows_.stride == width * columns_.stride) {
    return line(begin, 0, {count * width, columns_.stride}).read(0, count * width, buffer);
  }
  if (width >= count || (width >= 16 && is_row_major())) {
    for (Count row = 0; row < count; ++row) {
      T* const out = buffer + row * width;
      const T* values = line(begin + row, 0, columns_).read(0, width, out);
      if (values != out) std::copy_n(values, width, out);
    }
    return buffer;
  }
  T piece[kBlockRows];
  for (Count done = 0; done < count; done += kBlockRows) {
    const Count height = std::min(kBlockRows, count - done);
    for (Count index = 0; index < width; ++index) {
      const T* values = column(index).read(begin + done, height, piece);
      for (Count row = 0; row < height; ++row) buffer[(done + row) * width + index] = values[row];
    }
  }
  return buffer;
}

/// The bad values of a matrix. The first is the leftmost in the topmost row that has any.
struct BadCells {
  BadRows rows;
  Count first_column = 0;

  /// If there are any: "y_pred has 3 NaN values, the first at row 1041, column 2. <advice>"
  /// A matrix of one column is worded as a column is.
  void fail_if_any(const Matrix& matrix, std::string_view adjective, std::string_view advice) const;
};

/// The values that are bad when read as T.
template <class T = double, class IsBad>
BadCells find_bad_cells(const Matrix& matrix, const IsBad& is_bad) {
  BadCells bad;
  for (Count index = 0; index < matrix.columns(); ++index) {
    const BadRows found = find_bad_rows<T>(matrix.column(index), is_bad);
    if (found.count > 0 && (bad.rows.count == 0 || found.first < bad.rows.first)) {
      bad.rows.first = found.first;
      bad.first_column = index;
    }
    bad.rows.count += found.count;
  }
  return bad;
}

/// At least one row and one column.
void require_cells(const Matrix& matrix);
void require_same_shape(const Matrix& first, const Matrix& second);
void require_no_nan(const Matrix& matrix);
void require_finite(const Matrix& matrix);
void require_no_negative(const Matrix& matrix, std::string_view advice);

}  // namespace metricore
