#pragma once

// Sums over rows. A loss or an error is a row formula, which a kernel sums over one block (see
// simd/lane_sums.hpp), and a finishing step on the totals. The blocks and the order in which
// they are combined depend on the shape alone, so the number of threads never changes a bit.
//
//   const Totals totals = Reducer(y, weights).sum(1, [&](const Block& block, double* sums) {
//     double buffer[kBlockRows];
//     sums[0] = kernel(block.read(y, buffer), block.weights, block.count);
//   });
//   return totals.mean(0);

#include <optional>
#include <vector>

#include "metricore/columns/matrix.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Consecutive rows, at most kBlockRows of them.
struct Block {
  Count begin;
  Count count;
  const double* weights;  // Of these rows; null where there are none.
  int worker;             // Below Reducer::workers(), to pick per-worker buffers.

  template <class T>
  const T* read(const Column& column, T* buffer) const {
    return column.read(begin, count, buffer);
  }
};

struct Totals {
  std::vector<double> sums;
  double weight = 0;  // The sum of the weights, or the number of rows.

  /// False after a NaN or an infinity in any block. The caller should then scan for bad input.
  bool all_finite() const;

  /// Throws CancellingWeights if the weights add up to zero.
  double mean(Count term) const;
};

class Reducer {
 public:
  /// For the rows of `input`, which may be a Column, in blocks of `input.rows_per_block()`.
  /// Throws on empty input, and weights of another length.
  Reducer(const Matrix& input, const std::optional<Column>& weights)
      : Reducer(input, weights, input.rows_per_block()) {}

  /// `block_rows` is from 1 to kBlockRows.
  Reducer(const Matrix& input, const std::optional<Column>& weights, Count block_rows);

  int workers() const { return pool_.size(); }
  Count block_rows() const { return block_rows_; }

  /// Calls `sum_block(block, sums)` for every block, from several threads, and adds up the `terms`
  /// sums that it writes; they start at zero. `sum_block` applies the weights, and may throw.
  /// Throws on weights that are not finite or all zero. Negative ones are allowed.
  template <class SumBlock>
  Totals sum(Count terms, const SumBlock& sum_block) const {
    return sum_erased(terms, &sum_block, [](const void* erased, const Block& block, double* sums) {
      (*static_cast<const SumBlock*>(erased))(block, sums);
    });
  }

 private:
  using ErasedSum = void (*)(const void* sum_block, const Block& block, double* sums);

  Totals sum_erased(Count terms, const void* sum_block, ErasedSum call) const;

  Count rows_;
  Count block_rows_;
  Count task_rows_;
  std::optional<Column> weights_;
  ThreadPool pool_;
};

/// Throws if `total`, the sum of `weights`, shows them to be not finite or all zero.
void check_weights(const Column& weights, double total);

}  // namespace metricore
