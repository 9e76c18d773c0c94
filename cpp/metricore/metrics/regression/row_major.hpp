#pragma once

// Sums over several outputs that lie row after row. The cells are taken in that order, as one long
// column, which spares turning them round. The sums have the same bits as those of `sum_outputs`.

#include <span>

#include "metricore/metrics/regression/targets.hpp"

namespace metricore::regression {

/// Whether the functions below apply.
bool suits_cell_sums(const Targets& targets);

Totals sum_cell_losses(const Targets& targets, RegressionLoss loss);

/// kMoments sums for each output in turn.
Totals sum_cell_moments(const Targets& targets, std::span<const Centers> centers);

}  // namespace metricore::regression
