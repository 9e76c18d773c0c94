#include "metricore/kernels/regression/regression_rows.hpp"

#include "metricore/kernels/regression/tweedie_deviance.hpp"
#include "metricore/simd/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

/// A vector of rows.
struct Row {
  Doubles truth;
  Doubles prediction;
  Doubles residual;
  Doubles truth_remainder = {};
  Doubles prediction_remainder = {};

  /// What rounding took from `residual`.
  Doubles residual_remainder() const {
    return lost_in_subtraction(truth, prediction) +
           ((truth - prediction - residual) + (truth_remainder - prediction_remainder));
  }
};

template <class Read>
[[gnu::always_inline]] inline Row read_row(const TargetRows& rows, Read read) {
  Row row = {read(rows.truth.rounded), read(rows.prediction.rounded), {}};
  row.residual = row.truth - row.prediction;
  if (rows.truth.remainders || rows.prediction.remainders) [[unlikely]] {
    if (rows.truth.remainders) row.truth_remainder = read(rows.truth.remainders);
    if (rows.prediction.remainders) row.prediction_remainder = read(rows.prediction.remainders);
    row.residual += row.truth_remainder - row.prediction_remainder;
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
Doubles squared_log(Doubles truth, Doubles prediction, Doubles residual) {
  // Quarters, whose sum cannot overflow.
  const Doubles y = 0.25 + 0.25 * truth, m = 0.25 + 0.25 * prediction;
  const Doubles loss = square(Quotient::of_ordinary(y, m, 0.25 * residual).log) + 0.0 * residual;
  return min(y, m) > 0.0 ? loss : splat(__builtin_nan(""));
}

template <class Formula>
double sum_formula(const TargetRows rows, Formula formula) {
  double sum;
  sum_weighted_rows<1>(rows.count, rows.weights, &sum,
                       [&](auto read) { return Terms<1>{formula(read_row(rows, read))}; });
  return sum;
}

/// For at most TweedieDeviance::kMostRows rows from `begin`.
[[gnu::flatten]] void write_deviances(const TargetRows& rows, const TweedieDeviance& deviance,
                                      Count begin, Count count, double* out) {
  const double *const y = rows.truth.rounded + begin, *const m = rows.prediction.rounded + begin;
  alignas(kBytes) double residuals[TweedieDeviance::kMostRows];
  for_each_row_vector(count, [&, own = rows](auto read) {
    const Row row = read_row(own, [&](const double* values) { return read(values + begin); });
    store(residuals + read.row, row.residual);
  });
  deviance.write(y, m, residuals, count, out);
}

double sum_deviances(const TargetRows rows, double power) {
  constexpr Count kStep = TweedieDeviance::kMostRows;
  const TweedieDeviance deviance(power);
  double total = 0;
  for (Count begin = 0; begin < rows.count; begin += kStep) {
    const Count count = min(kStep, rows.count - begin);
    alignas(kBytes) double deviances[kStep];
    write_deviances(rows, deviance, begin, count, deviances);
    double sum;
    sum_weighted_rows<1>(count, rows.weights ? rows.weights + begin : nullptr, &sum,
                         [&](auto read) { return Terms<1>{read(deviances)}; });
    total += sum;
  }
  return total;
}

/// Calls `use(formula)` with the loss of a Row, or else `use_deviance(power)`.
auto with_formula(RegressionLoss loss, auto use, auto use_deviance) {
  if (loss.kind == RegressionLoss::tweedie && loss.parameter == 0) loss = {RegressionLoss::squared};
  switch (loss.kind) {
    case RegressionLoss::absolute:
      return use([](Row row) { return abs(row.residual); });
    case RegressionLoss::squared:
      return use([](Row row) { return square(row.residual); });
    case RegressionLoss::pinball:
      return use([=](Row row) { return pinball(row.residual, loss.parameter); });
    case RegressionLoss::absolute_percentage:
      return use([](Row row) { return absolute_percentage(row.truth, row.residual); });
    case RegressionLoss::squared_log:
      return use([](Row row) { return squared_log(row.truth, row.prediction, row.residual); });
    case RegressionLoss::residual:
      return use([](Row row) { return row.residual; });
    case RegressionLoss::tweedie:
      return use_deviance(loss.parameter);
  }
  __builtin_unreachable();
}

double sum_block_losses(const TargetRows& rows, RegressionLoss loss) {
  return with_formula(
      loss, [&](auto formula) { return sum_formula(rows, formula); },
      [&](double power) { return sum_deviances(rows, power); });
}

void write_block_losses(const TargetRows& block, RegressionLoss loss, double* out) {
  const TargetRows rows = block;
  const auto write = [&](auto formula) {
    for_each_row_vector(rows.count,
                        [&](auto read) { store(out + read.row, formula(read_row(rows, read))); });
  };
  with_formula(loss, write, [&](double power) {
    constexpr Count kStep = TweedieDeviance::kMostRows;
    const TweedieDeviance deviance(power);
    for (Count begin = 0; begin < rows.count; begin += kStep) {
      write_deviances(rows, deviance, begin, min(kStep, rows.count - begin), out + begin);
    }
  });
}

void sum_block_moments(const TargetRows& block, Centers centers, double* moments) {
  const TargetRows rows = block;
  sum_weighted_rows<kMoments>(rows.count, rows.weights, moments, [&](auto read) {
    const Row row = read_row(rows, read);
    const Doubles truth =
        (row.truth - centers.truth.rounded) + (row.truth_remainder - centers.truth.remainder);
    // Subtracting a large bias would expose the residual's rounding error, so that is added back.
    const Doubles residual = centers.residual == 0
                                 ? row.residual
                                 : (row.residual - centers.residual) + row.residual_remainder();
    return Terms<kMoments>{{truth, square(truth), residual, square(residual)}};
  });
}

double write_absolute_residuals(const TargetRows& block, double* out) {
  const TargetRows rows = block;
  // Without their signs, doubles are ordered as their bits are, and NaN is above them all.
  Vector<std::int64_t> largest{};
  for_each_row_vector(rows.count, [&](auto read) {
    const Doubles residual = abs(read_row(rows, read).residual);
    store(out + read.row, residual);
    largest = max(largest, as<std::int64_t>(residual));
  });
  return __builtin_bit_cast(double, max_lane(largest));
}

}  // namespace

const RegressionKernels RegressionKernels::METRICORE_LEVEL = {
    sum_block_losses, sum_block_moments, write_absolute_residuals, write_block_losses};

}  // namespace metricore
