#include "metricore/kernels/common/column_tiles.hpp"

#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/transpose.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr Count kStepRows = 16;
constexpr Count kRowsAhead = 2 * kStepRows;
constexpr Count kNarrowRowsAhead = 64;

/// Copies a few rows at a time, in the largest squares that fit. Where the squares do not come out
/// even, the last one overlaps its neighbour.
template <class T, int side>
void copy_in_squares(TileCells cells, std::byte* out, Count pitch) {
  const auto [first, size, rows, columns, down, across] = cells;
  if constexpr (side > 1) {
    if (across != size) return copy_in_squares<T, 1>(cells, out, pitch);
    if (min(rows, columns) < side) return copy_in_squares<T, side / 2>(cells, out, pitch);
  }
  const Count width = (columns - 1) * across;
  for (Count top = 0; top < rows; top += kStepRows) {
    for (Count row = top + kRowsAhead; row < top + kRowsAhead + kStepRows; ++row) {
      for (Count half = 0; half <= 2; ++half) read_ahead(first, row * down + half * width / 2);
    }
    for (Count left = 0; left < columns; left += side) {
      const Count column = min(left, columns - side);
      for (Count next = top; next < min(top + kStepRows, rows); next += side) {
        const Count row = min(next, rows - side);
        const std::byte* const from = first + row * down + column * across;
        std::byte* const to = out + column * pitch + row * Count{sizeof(T)};
        copy_transposed(
            [&](int i) {
              Vector<T, side> values;  // The cells need not be aligned.
              __builtin_memcpy(&values, from + i * cells.down, sizeof values);
              return values;
            },
            [&](int i) { return to + i * pitch; });
      }
    }
  }
}

/// For rows that are narrower than a vector, and so fill no square. Each load runs on into the next
/// rows, and only the first `width` columns of the square are worked out.
template <class T, int width = 2>
void copy_narrow(TileCells cells, std::byte* out, Count pitch) {
  constexpr int side = kLanes<T>;
  if constexpr (width <= side) {
    if (cells.columns > width) return copy_narrow<T, 2 * width>(cells, out, pitch);
    if (cells.columns < side && cells.across == sizeof(T) && cells.down >= cells.across) {
      // The last rows are left to the squares, so that no load passes the last cell.
      const Count reach = side + kBytes / cells.down + 1;
      for (; cells.rows >= reach; cells.rows -= side) {
        Vector<T> square[side];
#pragma GCC unroll 16
        for (Vector<T>& row : square) {
          __builtin_memcpy(&row, cells.first, kBytes);
          read_ahead(cells.first, kNarrowRowsAhead * cells.down);
          cells.first += cells.down;
        }
        transpose(square);
#pragma GCC unroll 16
        for (int column = 0; column < width; ++column) {
          if (column < cells.columns)
            __builtin_memcpy(out + column * pitch, &square[column], kBytes);
        }
        out += kBytes;
      }
    }
  }
  copy_in_squares<T, side>(cells, out, pitch);
}

void copy_tile(TileCells cells, std::byte* out, Count pitch) {
  const auto copy = cells.cell_bytes == 8   ? copy_narrow<std::uint64_t>
                    : cells.cell_bytes == 4 ? copy_narrow<std::uint32_t>
                    : cells.cell_bytes == 2 ? copy_in_squares<std::uint16_t, 1>
                                            : copy_in_squares<std::uint8_t, 1>;
  copy(cells, out, pitch);
}

}  // namespace

const ColumnTileKernels ColumnTileKernels::METRICORE_LEVEL = {copy_tile};

}  // namespace metricore
