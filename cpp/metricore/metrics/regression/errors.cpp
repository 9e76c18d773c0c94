#include "metricore/metrics/regression/errors.hpp"

#include <atomic>
#include <cmath>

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
    find_bad_cells(targets.truth, [](double value) {
      return value < 0;
    }).fail_if_any(targets.truth, "negative", needs("them to be 0 or more"));
  }
  require_positive(targets.prediction);
}

/// Writes a block of absolute residuals, and returns the largest.
class AbsoluteResiduals {
 public:
  explicit AbsoluteResiduals(const Targets& targets) : targets_(targets) {}

  double operator()(Count output, Count begin, Count count, double* out) const {
    TargetReader reader(targets_);
    const TargetRows rows = reader.read(output, {begin, count, nullptr, 0});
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
  std::vector<double> errors(targets.outputs());
  for_each_output(targets, [&](Count output) {
    const ThreadPool pool(targets.rows());
    std::vector<double> largest(pool.size());
    pool.run_spans(targets.rows(), 32 * kBlockRows, [&](Count begin, Count end, int worker) {
      alignas(64) double residuals[kBlockRows];
      double in_span = largest[worker];
      for (; begin < end; begin += kBlockRows) {
        const Count count = std::min(kBlockRows, end - begin);
        in_span = std::max(in_span, write_residuals(output, begin, count, residuals));
        if (out) std::copy_n(residuals, count, out + output * targets.rows() + begin);
      }
      largest[worker] = in_span;
    });
    errors[output] = std::ranges::max(largest);
  });
  return errors;
}

}  // namespace

Totals sum_losses(const Targets& targets, RegressionLoss loss) {
  const auto sum_block = kernels<RegressionKernels>().sum_losses;
  Totals totals = sum_outputs(targets, 1, [&](Count, const TargetRows& rows, double* sum) {
    *sum = sum_block(rows, loss);
  });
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

void write_losses(const Targets& targets, RegressionLoss loss, double* out) {
  const double share = 1.0 / static_cast<double>(targets.outputs());
  for_each_block(targets.rows(), [&](Count begin, Count count) {
    TargetReader reader(targets);
    alignas(64) double losses[kBlockRows];
    std::fill_n(out + begin, count, 0);
    for (Count output = 0; output < targets.outputs(); ++output) {
      const TargetRows rows = reader.read(output, {begin, count, nullptr, 0});
      kernels<RegressionKernels>().write_losses(rows, loss, losses);
      for (Count row = 0; row < count; ++row) out[begin + row] += share * losses[row];
    }
  });
}

std::vector<double> median_absolute_errors(const Targets& targets) {
  const AbsoluteResiduals write_residuals(targets);
  std::vector<double> errors(targets.outputs());
  for_each_output(targets, [&](Count output) {
    const auto read = [&](Count begin, Count count, double* buffer) {
      write_residuals(output, begin, count, buffer);
      return buffer;
    };
    errors[output] = quantile(targets.rows(), read, targets.weights, 0.5);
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
