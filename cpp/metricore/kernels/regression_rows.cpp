#include "metricore/kernels/regression_rows.hpp"

#include "metricore/kernels/lane_sums.hpp"
#include "metricore/kernels/tweedie_deviance.hpp"

namespace metricore {
namespace {

using namespace simd;

/// A vector of rows.
struct Row {
  Doubles truth;
  Doubles prediction;
  Doubles residual;
  Doubles truth_remainder;
};

template <class Read>
Row read_row(const TargetRows& rows, Read read) {
  Row row = {read(rows.truth.rounded), read(rows.prediction.rounded), {}, {}};
  row.residual = row.truth - row.prediction;
  if (rows.truth.remainders || rows.prediction.remainders) [[unlikely]] {
    if (rows.truth.remainders) row.truth_remainder = read(rows.truth.remainders);
    row.residual += row.truth_remainder -
                    (rows.prediction.remainders ? read(rows.prediction.remainders) : Doubles{});
  }
  return row;
}

Doubles square(Doubles x) { return x * x; }

Doubles pinball(Doubles residual, double quantile) {
  return residual * (residual > 0.0 ? splat(quantile) : splat(quantile - 1));
}

Doubles absolute_percentage(Doubles truth, Doubles residual) {
  return abs(residual) / max(abs(truth), splat(__DBL_EPSILON__));
}

/// (log(1 + truth) - log(1 + prediction))^2. One logarithm is quicker than two, and cannot cancel.
[[gnu::noinline]] Doubles squared_log(Doubles truth, Doubles prediction, Doubles residual) {
  const Doubles smaller = 1.0 + min(truth, prediction);
  const Doubles loss = square(log_ratio(abs(residual), smaller)) + 0.0 * residual;
  return smaller > 0.0 ? loss : splat(__builtin_nan(""));
}

template <class Formula>
double sum_formula(const TargetRows rows, Formula formula) {
  double sum;
  sum_weighted_rows<1>(rows.count, rows.weights, &sum,
                       [&](auto read) { return Terms<1>{formula(read_row(rows, read))}; });
  return sum;
}

double sum_block_losses(const TargetRows& rows, RegressionLoss loss) {
  switch (loss.kind) {
    case RegressionLoss::absolute:
      return sum_formula(rows, [](Row row) { return abs(row.residual); });
    case RegressionLoss::squared:
      return sum_formula(rows, [](Row row) { return square(row.residual); });
    case RegressionLoss::pinball:
      return sum_formula(rows, [=](Row row) { return pinball(row.residual, loss.parameter); });
    case RegressionLoss::absolute_percentage:
      return sum_formula(rows,
                         [](Row row) { return absolute_percentage(row.truth, row.residual); });
    case RegressionLoss::squared_log:
      return sum_formula(
          rows, [](Row row) { return squared_log(row.truth, row.prediction, row.residual); });
    case RegressionLoss::tweedie:
      if (loss.parameter == 0) return sum_block_losses(rows, {RegressionLoss::squared});
      const TweedieDeviance deviance(loss.parameter);
      return sum_formula(
          rows, [&](Row row) { return deviance(row.truth, row.prediction, row.residual); });
  }
  __builtin_unreachable();
}

void sum_block_moments(const TargetRows& block, Centers centers, double* moments) {
  const TargetRows rows = block;
  sum_weighted_rows<kMoments>(rows.count, rows.weights, moments, [&](auto read) {
    const Row row = read_row(rows, read);
    const Doubles truth =
        (row.truth - centers.truth) + (row.truth_remainder - centers.truth_remainder);
    const Doubles residual = row.residual - centers.residual;
    return Terms<kMoments>{{truth, square(truth), residual, square(residual)}};
  });
}

double write_absolute_residuals(const TargetRows& block, double* out) {
  constexpr int lanes = kLanes<double>;
  const TargetRows rows = block;
  // Without their signs, doubles are ordered as their bits are, and NaN is above them all.
  Vector<std::int64_t> largest{};
  const auto visit = [&](auto read) {
    const Doubles residual = abs(read_row(rows, read).residual);
    store(out + read.row, residual);
    largest = max(largest, as<std::int64_t>(residual));
  };
  Count row = 0;
  for (; row + lanes <= rows.count; row += lanes) visit(WholeVector{row});
  if (row < rows.count) visit(PartialVector{row, rows.count - row});
  return __builtin_bit_cast(double, max_lane(largest));
}

}  // namespace

const RegressionKernels RegressionKernels::METRICORE_LEVEL = {sum_block_losses, sum_block_moments,
                                                              write_absolute_residuals};

}  // namespace metricore
