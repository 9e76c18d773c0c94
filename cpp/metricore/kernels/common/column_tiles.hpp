#pragma once

#include <cstddef>

#include "metricore/runtime/counts.hpp"

namespace metricore {

/// Some rows and columns of a matrix. The strides are in bytes, and may be negative.
struct TileCells {
  const std::byte* first;
  Count cell_bytes;  // 1, 2, 4 or 8.
  Count rows, columns;
  Count down, across;
};

struct ColumnTileKernels {
  /// Writes each column's cells side by side, from `out + column * pitch` on.
  void (*copy_columns)(TileCells cells, std::byte* out, Count pitch);

  static const ColumnTileKernels baseline, avx2, avx512;
};

}  // namespace metricore
