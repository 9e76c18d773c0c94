#pragma once

#include <optional>
#include <vector>

#include "metricore/columns/column.hpp"

namespace metricore {

/// The borders that cut probabilities into `parts` of equal weight. Border i is the smallest value
/// that has at least (i + 1) / parts of the weight at or below it, so ties can repeat a border.
/// Weights that are not whole numbers may fall short of that by 2^-40 of their total.
/// The weights have been checked: none is negative, and they add up to `total_weight`.
std::vector<double> quantile_borders(const Column& probabilities,
                                     const std::optional<Column>& weights, double total_weight,
                                     Count parts);

}  // namespace metricore
