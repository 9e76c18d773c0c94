#pragma once

// The columns of a matrix, spread over threads, in either memory order.

#include <functional>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/scratch.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// A column of this many rows keeps all threads busy by itself.
inline constexpr Count kLongColumn = 262'144;

/// A copy of a part of a matrix, with each column contiguous. Read in place, the columns of a
/// row-major matrix would each pull every cache line through memory, and a cell at a time.
class alignas(64) ColumnTile {
 public:
  struct Span {
    Count begin;
    Count count;
  };

  static bool helps(const Matrix& matrix) { return matrix.columns() > 1 && matrix.is_row_major(); }

  /// How many columns to take at a time, for a tile of this many rows.
  static Count width_for(const Matrix& matrix, Count rows);

  void load(const Matrix& matrix, Span rows, Span columns, const ThreadPool& pool);

  /// The tile's rows of the matrix's column `index`.
  Column column(const Matrix& matrix, Count index) const;

 private:
  Count rows_ = 0;
  Count first_ = 0;
  Count pitch_ = 0;
  Scratch<std::byte> cells_;
};

/// Calls `visit(j, column j, worker)`, in parallel unless `visit` runs in parallel itself. The
/// column may be a copy, of the same type, which lasts for that call.
void for_each_column(const Matrix& matrix, const ThreadPool& pool, bool visit_is_parallel,
                     const std::function<void(Count, const Column&, int)>& visit);

}  // namespace metricore
