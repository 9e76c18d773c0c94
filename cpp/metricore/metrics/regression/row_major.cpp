#include "metricore/metrics/regression/row_major.hpp"

#include "metricore/runtime/simd_level.hpp"

namespace metricore::regression {
namespace {

constexpr Count kSpareCells = 8;  // A vector at any level.

/// `add(cells, lanes, room)` adds the terms of some whole rows.
template <class Add>
Totals sum_cells(const Targets& targets, Count terms, const Add& add) {
  const Count width = targets.outputs(), period = kCellLaneRows * width;
  // A line more, so that the arrays do not compete for one set of the cache.
  const Count pitch = period + kSpareCells;
  const Count step = std::max(kCellLaneRows, targets.truth.rows_per_block());
  const Count size = step * width + kSpareCells;
  const Reducer reducer(targets.truth, targets.weights, rows_per_tile(targets));
  std::vector<Scratch<double>> memory(reducer.workers());
  return reducer.sum(terms * width, [&](const Block& block, double* sums) {
    double* const truth = memory[block.worker].at_least(4 * size + terms * pitch);
    double *const prediction = truth + size, *const weights = prediction + size;
    double *const room = weights + size, *const lanes = room + size;
    std::fill_n(lanes, terms * pitch, 0);
    for (Count done = 0; done < block.count; done += step) {
      const Count begin = block.begin + done, rows = std::min(step, block.count - done);
      for (Count row = 0; block.weights && row < rows; ++row) {
        std::fill_n(weights + row * width, width, block.weights[done + row]);
      }
      add(TargetRows{{targets.truth.read_rows(begin, rows, truth)},
                     {targets.prediction.read_rows(begin, rows, prediction)},
                     block.weights ? weights : nullptr,
                     rows * width},
          CellLanes{lanes, period, pitch}, room);
    }
    for (Count term = 0; term < terms; ++term) {
      double* const own = lanes + term * pitch;
      for (Count half = period / 2; half >= width; half /= 2) {
        for (Count cell = 0; cell < half; ++cell) own[cell] += own[cell + half];
      }
      for (Count output = 0; output < width; ++output) sums[output * terms + term] = own[output];
    }
  });
}

}  // namespace

bool suits_cell_sums(const Targets& targets) {
  const auto suits = [](const Matrix& matrix) {
    const ElementType type = matrix.type();
    return ColumnTile::helps(matrix) && type != ElementType::int64 && type != ElementType::uint64;
  };
  // The lanes of more outputs would not stay in cache.
  return targets.outputs() <= 1024 && targets.rows() >= kCellLaneRows && suits(targets.truth) &&
         suits(targets.prediction);
}

Totals sum_cell_losses(const Targets& targets, RegressionLoss loss) {
  return sum_cells(targets, 1, [&](const TargetRows& cells, CellLanes lanes, double* room) {
    kernels<RegressionKernels>().add_losses(cells, loss, lanes, room);
  });
}

Totals sum_cell_moments(const Targets& targets, std::span<const Centers> centers) {
  const Count width = targets.outputs(), period = kCellLaneRows * width;
  const Scratch<double> rounded(period), remainders(period), residuals(period);
  for (Count start = 0; start < period; start += width) {
    for (Count output = 0; output < width; ++output) {
      rounded[start + output] = centers[output].truth.rounded;
      remainders[start + output] = centers[output].truth.remainder;
      residuals[start + output] = centers[output].residual;
    }
  }
  const bool has_bias = std::ranges::any_of(centers, [](Centers own) { return own.residual != 0; });
  const CellCenters repeated = {{rounded.data(), remainders.data()},
                                has_bias ? residuals.data() : nullptr};
  return sum_cells(targets, kMoments, [&](const TargetRows& cells, CellLanes lanes, double*) {
    kernels<RegressionKernels>().add_moments(cells, repeated, lanes);
  });
}

}  // namespace metricore::regression
