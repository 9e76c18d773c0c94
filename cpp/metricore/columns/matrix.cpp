#include "metricore/columns/matrix.hpp"

#include <cmath>
#include <cstdlib>

namespace metricore {

Matrix::Matrix(std::string_view name, ElementType type, const std::byte* data, Axis rows,
               Axis columns, bool byte_swapped)
    : first_column_(name, type, Chunk{data, rows.stride, rows.size}, byte_swapped),
      data_(data),
      rows_(rows),
      columns_(columns),
      byte_swapped_(byte_swapped) {}

bool Matrix::is_row_major() const { return std::abs(columns_.stride) <= std::abs(rows_.stride); }

Column Matrix::column(Count index) const {
  return index == 0 ? first_column_ : line(0, index, rows_);
}

Column Matrix::line(Count row, Count index, Axis axis) const {
  const std::byte* first = data_ + row * rows_.stride + index * columns_.stride;
  return {name(), type(), Chunk{first, axis.stride, axis.size}, byte_swapped_};
}

Count Matrix::rows_per_block() const {
  constexpr Count kBlockValues = 2 * kBlockRows;
  constexpr Count kWholeVectors = 16;
  const Count fitting = kBlockValues / std::clamp<Count>(columns(), 2, kBlockValues);
  return fitting < kWholeVectors ? fitting : fitting / kWholeVectors * kWholeVectors;
}

void BadCells::fail_if_any(const Matrix& matrix, std::string_view adjective,
                           std::string_view advice) const {
  if (matrix.columns() == 1) rows.fail_if_any(matrix.name(), adjective, advice);
  if (rows.count == 0) return;
  throw InputError(matrix.name(), adjective, advice, {rows.first}, rows.count, first_column);
}

void require_cells(const Matrix& matrix) {
  require_rows(matrix.column(0));
  if (matrix.columns() == 0) fail(matrix.name(), " has no columns. A metric needs at least one.");
}

void require_same_shape(const Matrix& first, const Matrix& second) {
  require_same_length(first.column(0), second.column(0));
  if (first.columns() == second.columns()) return;
  fail(first.name(), " and ", second.name(), " differ in width: ", first.columns(), " and ",
       second.columns(), " columns. Pass arrays of the same shape.");
}

void require_no_nan(const Matrix& matrix) {
  find_bad_cells(matrix, [](double value) {
    return std::isnan(value);
  }).fail_if_any(matrix, "NaN", "Remove those rows or fill them in.");
}

void require_finite(const Matrix& matrix) {
  if (!is_floating(matrix.type())) return;
  require_no_nan(matrix);
  find_bad_cells(matrix, [](double value) {
    return std::isinf(value);
  }).fail_if_any(matrix, "infinite", "Remove those rows or clip them to a finite range.");
}

void require_no_negative(const Matrix& matrix, std::string_view advice) {
  find_bad_cells(matrix, [](double value) {
    return value < 0;
  }).fail_if_any(matrix, "negative", advice);
}

}  // namespace metricore
