#include "metricore/primitives/each_column.hpp"

#include <vector>

#include "metricore/kernels/common/column_tiles.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

constexpr Count kCacheLine = 64;
constexpr Count kTileBytes = 2 * kCacheLine;  // Of each row.
constexpr Count kLargestTile = Count{128} << 20;
constexpr Count kRowsPerTask = 4096;

}  // namespace

Count ColumnTile::width_for(const Matrix& matrix, Count rows) {
  const Count row_bytes = std::min(kTileBytes, kLargestTile / rows);
  return std::max<Count>(row_bytes / size_of(matrix.type()), 1);
}

void ColumnTile::load(const Matrix& matrix, Span rows, Span columns, const ThreadPool& pool) {
  const Count size = size_of(matrix.type());
  rows_ = rows.count;
  first_ = columns.begin;
  // An odd number of lines, so that the columns do not compete for one set of the cache.
  pitch_ = (ceil_div(rows.count * size, kCacheLine) | 1) * kCacheLine;
  cells_.at_least(columns.count * pitch_);
  const Chunk left = matrix.column(first_).chunk_of(0);
  const Count across = matrix.column(1).chunk_of(0).data - matrix.column(0).chunk_of(0).data;
  pool.run_spans(rows.count, kRowsPerTask, [&](Count begin, Count end, int) {
    const std::byte* const corner = left.data + (rows.begin + begin) * left.stride;
    kernels<ColumnTileKernels>().copy_columns(
        {corner, size, end - begin, columns.count, left.stride, across}, &cells_[begin * size],
        pitch_);
  });
}

Column ColumnTile::column(const Matrix& matrix, Count index) const {
  const Chunk rows{&cells_[(index - first_) * pitch_], size_of(matrix.type()), rows_};
  return matrix.column(index).with_rows(rows);
}

void for_each_column(const Matrix& matrix, const ThreadPool& pool, bool visit_is_parallel,
                     const std::function<void(Count, const Column&, int)>& visit) {
  const ThreadPool alone(1);
  const ThreadPool& outer = visit_is_parallel ? alone : pool;
  if (!ColumnTile::helps(matrix) || matrix.rows() < kBlockRows) {
    const Count step = ceil_div(kBlockRows, std::max<Count>(matrix.rows(), 1));
    outer.run_spans(matrix.columns(), step, [&](Count begin, Count end, int worker) {
      for (Count j = begin; j < end; ++j) visit(j, matrix.column(j), worker);
    });
    return;
  }
  const Count width = std::min(ColumnTile::width_for(matrix, matrix.rows()),
                               ceil_div(matrix.columns(), outer.size()));
  std::vector<ColumnTile> tiles(outer.size());
  outer.run_spans(matrix.columns(), width, [&](Count begin, Count end, int worker) {
    ColumnTile& tile = tiles[worker];
    tile.load(matrix, {0, matrix.rows()}, {begin, end - begin}, visit_is_parallel ? pool : alone);
    for (Count j = begin; j < end; ++j) visit(j, tile.column(matrix, j), worker);
  });
}

}  // namespace metricore
