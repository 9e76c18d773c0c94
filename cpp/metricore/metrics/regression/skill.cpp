#include "metricore/metrics/regression/skill.hpp"

#include <cmath>

#include "metricore/metrics/regression/errors.hpp"
#include "metricore/metrics/regression/row_major.hpp"
#include "metricore/primitives/centering.hpp"
#include "metricore/primitives/quantile.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::regression {
namespace {

std::vector<Centers> centers_at(const Targets& targets, Count row, bool center_residuals) {
  std::vector<Centers> centers(targets.outputs());
  TargetReader reader(targets);
  for (Count output = 0; output < targets.outputs(); ++output) {
    const TargetRows one = reader.read(output, {row, 1, nullptr, 0});
    const WideNumber truth = first_of(one.truth);
    centers[output] = {truth, center_residuals ? truth - first_of(one.prediction) : 0};
  }
  return centers;
}

MergeableSkill sum_squares(const Targets& targets, bool center_residuals) {
  const auto sum_block = kernels<RegressionKernels>().sum_moments;
  std::vector<Centers> centers =
      centers_at(targets, typical_row(targets.rows(), targets.weights), center_residuals);
  const std::vector<double> zeros(targets.outputs());
  const std::vector<Constant> means(targets.outputs());
  MergeableSkill found = {{zeros, zeros}, means, means, 0};
  for (int pass = 0; pass < kMostCenteringPasses; ++pass) {
    const auto sum_rows = [&](Count output, const TargetRows& rows, double* sums) {
      sum_block(rows, centers[output], sums);
    };
    const Totals totals = suits_cell_sums(targets) ? sum_cell_moments(targets, centers)
                                                   : sum_outputs(targets, kMoments, sum_rows);
    if (!totals.all_finite()) targets.require_finite();
    found.weight = totals.weight;
    bool is_accurate = true;
    for (Count output = 0; output < targets.outputs(); ++output) {
      const CenteredSums truth(totals, output * kMoments + kTruthSum);
      const CenteredSums residual(totals, output * kMoments + kResidualSum);
      Centers& center = centers[output];
      const WideNumber mean = center.truth + truth.offset;
      found.truth_means[output] = {mean.rounded, mean.remainder};
      found.residual_means[output] = {center.residual, residual.offset};
      found.skill.baseline[output] = truth.squares;
      found.skill.model[output] =
          center_residuals ? residual.squares : totals.sums[output * kMoments + kResidualSquares];
      const bool move_residual = center_residuals && residual.cancelled;
      if (truth.cancelled) center.truth = mean;
      if (move_residual) center.residual += residual.offset;
      is_accurate &= !truth.cancelled && !move_residual;
    }
    if (is_accurate) break;
  }
  return found;
}

MergeableSkill sum_visible_squares(const Targets& targets, bool center_residuals) {
  MergeableSkill found = sum_squares(targets, center_residuals);
  for (Count output = 0; output < targets.outputs(); ++output) {
    const double mean = found.truth_means[output].origin;
    if (!is_too_small_to_square(mean, found.skill.baseline[output] / found.weight)) continue;
    fail(targets.truth.name(), " has values near ", Number(mean),
         ", too small to square in float64. Scale it and ", targets.prediction.name(), " up.");
  }
  return found;
}

std::vector<double> sum_constant_losses(const Targets& targets,
                                        const std::vector<Constant>& constants,
                                        RegressionLoss loss) {
  const auto sum_block = kernels<RegressionKernels>().sum_losses;
  const auto sum_constants = [&](const Block& block, double* sums) {
    BlockOutputs truth(targets.truth, block);
    for (const Constant constant : constants) {
      alignas(64) double origins[kBlockRows], offsets[kBlockRows];
      std::fill_n(origins, block.count, constant.origin);
      if (constant.offset != 0) std::fill_n(offsets, block.count, constant.offset);
      const WideValues prediction = {origins, constant.offset != 0 ? offsets : nullptr};
      *sums++ = sum_block({truth.next(), prediction, block.weights, block.count}, loss);
    }
  };
  const Reducer reducer(targets.truth, targets.weights, rows_per_tile(targets));
  return reducer.sum(targets.outputs(), sum_constants).sums;
}

Skill skill_against(const Targets& targets, const std::vector<Constant>& means, double power) {
  const RegressionLoss loss = {RegressionLoss::tweedie, power};
  Skill skill = {sum_losses(targets, loss).sums, {}};
  if (std::ranges::all_of(means, [](Constant mean) { return mean.origin > 0; })) {
    skill.baseline = sum_constant_losses(targets, means, loss);
  } else {
    skill.baseline.assign(targets.outputs(), NAN);
  }
  return skill;
}

/// The quantile of the truth, less `origin`.
double truth_quantile(const Targets& targets, Count output, double share, double origin) {
  const Column truth = targets.truth.column(output);
  const auto read = [&](Count begin, Count count, double* buffer) -> const double* {
    if (origin == 0) return truth.read(begin, count, buffer);
    TargetReader reader(targets);
    const WideValues values = reader.read(output, {begin, count, nullptr, 0}).truth;
    for (Count row = 0; row < count; ++row) {
      buffer[row] =
          (values.rounded[row] - origin) + (values.remainders ? values.remainders[row] : 0);
    }
    return buffer;
  };
  return quantile(targets.rows(), read, targets.weights, share);
}

}  // namespace

MergeableSkill mergeable_skill(const Targets& targets, double power, bool center_residuals) {
  MergeableSkill found = sum_squares(targets, center_residuals);
  if (power != 0) found.skill = skill_against(targets, found.truth_means, power);
  return found;
}

Skill squared_error_skill(const Targets& targets) {
  return sum_visible_squares(targets, false).skill;
}

Skill variance_skill(const Targets& targets) { return sum_visible_squares(targets, true).skill; }

Skill pinball_skill(const Targets& targets, double share) {
  const RegressionLoss loss = {RegressionLoss::pinball, share};
  Totals model = sum_losses(targets, loss);
  // At these quantiles, predicting the least or the greatest value has no loss.
  if (share == 0 || share == 1) return {model.sums, std::vector<double>(targets.outputs())};
  // Integers too large for float64 are measured from one of them, which keeps their differences
  // exact.
  std::vector<Constant> quantiles(targets.outputs());
  const Count row = typical_row(targets.rows(), targets.weights);
  for_each_output(targets, [&](Count output) {
    double buffer;
    const double typical = *targets.truth.column(output).read(row, 1, &buffer);
    const bool is_wide = !is_floating(targets.truth.type()) && std::abs(typical) > 0x1p52;
    const double found = truth_quantile(targets, output, share, is_wide ? typical : 0);
    quantiles[output] = is_wide ? Constant{typical, found} : Constant{found, 0};
  });
  return {std::move(model.sums), sum_constant_losses(targets, quantiles, loss)};
}

Skill tweedie_skill(const Targets& targets, double power) {
  if (power == 0) return squared_error_skill(targets);
  return skill_against(targets, sum_visible_squares(targets, false).truth_means, power);
}

}  // namespace metricore::regression
