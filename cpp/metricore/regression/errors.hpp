#pragma once

// Errors of a prediction, one value for each output.

#include <functional>
#include <vector>

#include "metricore/regression/targets.hpp"

namespace metricore::regression {

/// The weighted sum of each output's losses. Refuses values outside the domain of the loss.
Totals sum_losses(const Targets& targets, RegressionLoss loss);

std::vector<double> mean_losses(const Targets& targets, RegressionLoss loss);
std::vector<double> median_absolute_errors(const Targets& targets);

/// Ignores the weights.
std::vector<double> max_errors(const Targets& targets);

/// `compute(output)` for each, with the threads shared out over outputs if those are many.
std::vector<double> for_each_output(const Targets& targets,
                                    const std::function<double(Count)>& compute);

}  // namespace metricore::regression
