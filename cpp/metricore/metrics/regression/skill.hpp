#pragma once

// The two halves of R2 and its relatives, which are all 1 - model / baseline.

#include <vector>

#include "metricore/metrics/regression/targets.hpp"

namespace metricore::regression {

/// For each output, the weighted sum of the model's losses and of the best constant prediction's.
/// The baseline's is exactly zero if and only if the truth is constant where it has weight.
struct Skill {
  std::vector<double> model;
  std::vector<double> baseline;
};

/// A prediction for every row: `origin + offset`, which may take more digits than a double has.
struct Constant {
  double origin;
  double offset;
};

/// A skill, and what it takes to join it with that of other rows.
struct MergeableSkill {
  Skill skill;
  std::vector<Constant> truth_means;
  std::vector<Constant> residual_means;
  double weight;
};

/// That of `tweedie_skill`, or of `variance_skill` if the power is 0 and residuals are centered.
MergeableSkill mergeable_skill(const Targets& targets, double power, bool center_residuals);

Skill squared_error_skill(const Targets& targets);

/// The same, but with the model's mean residual subtracted first.
Skill variance_skill(const Targets& targets);

Skill pinball_skill(const Targets& targets, double share);

/// The baseline is NaN where the mean of the truth is not a valid prediction.
Skill tweedie_skill(const Targets& targets, double power);

}  // namespace metricore::regression
