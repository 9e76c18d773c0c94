#include "metricore/metrics/regression/errors.hpp"

#include <atomic>
#include <cmath>

#include "metricore/metrics/regression/row_major.hpp"
#include "metricore/primitives/quantile.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::regression {
namespace {

void require_domain(const Targets& targets, RegressionLoss loss) {
  if (loss.kind == RegressionLoss::squared_log) {
    for (const Matrix& values : {targets.truth, targets.prediction}) {
      find_bad_cells(values, [](double value) {
        return value <= -1;
      }).fail_if_any(values, "out-of-range", "A logarithmic error needs values above -1.");
    }
  }
  const double power = loss.parameter;
  if (loss.kind != RegressionLoss::tweedie || power == 0) return;
  const auto needs = [&](std::string_view what) {
    return message("The deviance of power ", Number(power), " needs ", what, ".");
  };
  const auto require_positive = [&](const Matrix& values) {
    find_bad_cells(values, [](double value) {
      return value <= 0;
    }).fail_if_any(values, "zero or negative", needs("them to be positive"));
  };
  if (power >= 2) {
    require_positive(targets.truth);
  } else if (power >= 1) {
    require_no_negative(targets.truth, needs("them to be 0 or more"));
  }
  require_positive(targets.prediction);
}

/// Writes a block of absolute residuals, and returns the largest.
class AbsoluteResiduals {
 public:
  explicit AbsoluteResiduals(const Targets& targets) : targets_(targets) {}

  double operator()(const TargetRows& rows, double* out) const {
    const double largest = kernels<RegressionKernels>().absolute_residuals(rows, out);
    // Finite values may be infinitely far apart too, and the scan is too slow to repeat.
    if (!std::isfinite(largest) && !known_finite_) {
      targets_.require_finite();
      known_finite_ = true;
    }
    if (std::isnan(largest)) fail_on_changed_input();
    return largest;
  }

 private:
  const Targets& targets_;
  mutable std::atomic<bool> known_finite_ = false;
};

/// For each output. All residuals go to `out`, unless that is null.
std::vector<double> largest_residuals(const Targets& targets, double* out) {
  const AbsoluteResiduals write_residuals(targets);
  const Count outputs = targets.outputs(), height = rows_per_tile(targets);
  const ThreadPool pool(targets.rows() * outputs);
  std::vector<std::vector<double>> largest(pool.size(), std::vector<double>(outputs));
  const Count step = height * ceil_div(32 * kBlockRows, height * outputs);
  pool.run_spans(targets.rows(), step, [&](Count begin, Count end, int worker) {
    alignas(64) double residuals[kBlockRows];
    for (; begin < end; begin += height) {
      const Block block = {begin, std::min(height, end - begin), nullptr, worker};
      BlockOutputs truth(targets.truth, block), prediction(targets.prediction, block);
      for (Count output = 0; output < outputs; ++output) {
        const double found =
            write_residuals({truth.next(), prediction.next(), nullptr, block.count}, residuals);
        if (found > largest[worker][output]) largest[worker][output] = found;
        if (out) std::copy_n(residuals, block.count, out + output * targets.rows() + begin);
      }
    }
  });
  for (const std::vector<double>& own : largest) {
    std::ranges::transform(own, largest[0], largest[0].begin(), std::ranges::max);
  }
  return largest[0];
}

}  // namespace

Totals sum_losses(const Targets& targets, RegressionLoss loss) {
  const auto sum_block = kernels<RegressionKernels>().sum_losses;
  const auto sum_rows = [&](Count, const TargetRows& rows, double* sum) {
    *sum = sum_block(rows, loss);
  };
  Totals totals =
      suits_cell_sums(targets) ? sum_cell_losses(targets, loss) : sum_outputs(targets, 1, sum_rows);
  if (!totals.all_finite()) {
    targets.require_finite();
    require_domain(targets, loss);
  }
  return totals;
}

std::vector<double> mean_losses(const Targets& targets, RegressionLoss loss) {
  Totals totals = sum_losses(targets, loss);
  for (Count output = 0; output < targets.outputs(); ++output) {
    totals.sums[output] = totals.mean(output);
  }
  return std::move(totals.sums);
}

Totals sum_errors_and_sizes(const Targets& targets) {
  alignas(64) static constexpr double kZeros[kBlockRows] = {};
  const auto sum_block = kernels<RegressionKernels>().sum_losses;
  Totals totals = sum_outputs(targets, 2, [&](Count, const TargetRows& rows, double* sums) {
    sums[0] = sum_block(rows, {RegressionLoss::absolute});
    sums[1] =
        sum_block({rows.truth, {kZeros}, rows.weights, rows.count}, {RegressionLoss::absolute});
  });
  if (!totals.all_finite()) targets.require_finite();
  return totals;
}

void write_losses(const Targets& targets, RegressionLoss loss, double* out) {
  const double share = 1.0 / static_cast<double>(targets.outputs());
  for_each_block(targets.rows(), [&](Count begin, Count count) {
    const Block block = {begin, count, nullptr, 0};
    BlockOutputs truth(targets.truth, block), prediction(targets.prediction, block);
    alignas(64) double losses[kBlockRows];
    std::fill_n(out + begin, count, 0);
    for (Count output = 0; output < targets.outputs(); ++output) {
      const TargetRows rows = {truth.next(), prediction.next(), nullptr, count};
      kernels<RegressionKernels>().write_losses(rows, loss, losses);
      for (Count row = 0; row < count; ++row) out[begin + row] += share * losses[row];
    }
  });
}

std::vector<double> median_absolute_errors(const Targets& targets) {
  // Read in place, each output of a row-major matrix pulls the others' cells through memory too.
  constexpr Count kMostCopied = Count{16} << 20;
  const Count rows = targets.rows(), cells = rows * targets.outputs();
  const bool copies = targets.outputs() > 2 && cells <= kMostCopied &&
                      (ColumnTile::helps(targets.truth) || ColumnTile::helps(targets.prediction));
  const Scratch<double> copy = copies ? Scratch<double>(cells) : Scratch<double>();
  if (copies) largest_residuals(targets, copy.data());

  const AbsoluteResiduals write_residuals(targets);
  std::vector<double> errors(targets.outputs());
  for_each_output(targets, [&](Count output) {
    const auto read = [&](Count begin, Count count, double* buffer) {
      if (copies) return &copy[output * rows + begin];
      TargetReader reader(targets);
      write_residuals(reader.read(output, {begin, count, nullptr, 0}), buffer);
      return buffer;
    };
    errors[output] = quantile(rows, read, targets.weights, 0.5);
  });
  return errors;
}

std::vector<double> max_errors(const Targets& targets) {
  return largest_residuals(targets, nullptr);
}

double absolute_residuals(const Targets& targets, double* out) {
  return std::ranges::max(largest_residuals(targets, out));
}

}  // namespace metricore::regression
