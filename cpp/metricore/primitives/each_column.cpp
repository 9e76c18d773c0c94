#include "metricore/primitives/each_column.hpp"

#include <vector>

#include "metricore/kernels/common/column_tiles.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

constexpr Count kCacheLine = 64;
constexpr Count kTileBytes = 2 * kCacheLine;  // Of each row.
constexpr Count kLargestTile = Count{128} << 20;
constexpr Count kRowsPerTask = 4096;

/// Some columns of a matrix, each one contiguous. Read in place, the columns of a row-major matrix
/// would each pull every cache line through memory.
class alignas(64) ColumnTile {
 public:
  void load(const Matrix& matrix, Count first, Count count, const ThreadPool& pool) {
    const Count size = size_of(matrix.type());
    first_ = first;
    // An odd number of lines, so that the columns do not compete for one set of the cache.
    pitch_ = (ceil_div(matrix.rows() * size, kCacheLine) | 1) * kCacheLine;
    cells_.at_least(count * pitch_);
    const Chunk left = matrix.column(first).chunk_of(0);
    const Count across = matrix.column(1).chunk_of(0).data - matrix.column(0).chunk_of(0).data;
    pool.run_spans(matrix.rows(), kRowsPerTask, [&](Count begin, Count end, int) {
      kernels<ColumnTileKernels>().copy_columns(
          {left.data + begin * left.stride, size, end - begin, count, left.stride, across},
          &cells_[begin * size], pitch_);
    });
  }

  Column column(const Matrix& matrix, Count index) const {
    const Chunk rows{&cells_[(index - first_) * pitch_], size_of(matrix.type()), matrix.rows()};
    return matrix.column(index).with_rows(rows);
  }

 private:
  Count first_ = 0;
  Count pitch_ = 0;
  Scratch<std::byte> cells_;
};

}  // namespace

void for_each_column(const Matrix& matrix, const ThreadPool& pool, bool visit_is_parallel,
                     const std::function<void(Count, const Column&, int)>& visit) {
  const ThreadPool alone(1);
  const ThreadPool& outer = visit_is_parallel ? alone : pool;
  if (!matrix.is_row_major() || matrix.columns() == 1 || matrix.rows() < kBlockRows) {
    const Count step = ceil_div(kBlockRows, std::max<Count>(matrix.rows(), 1));
    outer.run_spans(matrix.columns(), step, [&](Count begin, Count end, int worker) {
      for (Count j = begin; j < end; ++j) visit(j, matrix.column(j), worker);
    });
    return;
  }
  const Count row_bytes = std::min(kTileBytes, kLargestTile / matrix.rows());
  const Count width = std::clamp<Count>(row_bytes / size_of(matrix.type()), 1,
                                        ceil_div(matrix.columns(), outer.size()));
  std::vector<ColumnTile> tiles(outer.size());
  outer.run_spans(matrix.columns(), width, [&](Count begin, Count end, int worker) {
    ColumnTile& tile = tiles[worker];
    tile.load(matrix, begin, end - begin, visit_is_parallel ? pool : alone);
    for (Count j = begin; j < end; ++j) visit(j, tile.column(matrix, j), worker);
  });
}

}  // namespace metricore
