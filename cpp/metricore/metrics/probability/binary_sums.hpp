#pragma once

// Losses of one prediction per row, summed.

#include <optional>

#include "metricore/metrics/probability/binary_target.hpp"
#include "metricore/metrics/probability/predictions.hpp"

namespace metricore {

/// Weighted sums over rows. Those of several batches add up.
struct BinarySums {
  double total;  // Of the row formula.
  double weight;
  double negative_weight;
  double positive_weight;
};

/// The hinge and `hit` take any finite scores; the other formulas throw on values outside [0, 1]. A
/// hit is judged at 0.5 if all scores are from 0 to 1, and else at 0. Log loss clips at `epsilon`.
BinarySums sum_binary(BinaryFormula formula, const BinaryTarget& target, const Column& predictions,
                      const std::optional<Column>& weights, double epsilon = kFullEpsilon);

}  // namespace metricore
