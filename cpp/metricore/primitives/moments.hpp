#pragma once

// Means, variances and covariances that keep their digits under any offset.

#include <optional>

#include "metricore/primitives/centering.hpp"

namespace metricore {

/// The state of one variable. States of separate rows merge into that of all the rows.
struct Moments {
  double weight = 0;  // The sum of the weights, or the number of rows.
  WideNumber mean;
  double squares = 0;  // Of the deviations from the mean. Exactly zero for a constant.

  void merge(const Moments& other);
};

/// The state of two variables on the same rows.
struct JointMoments {
  Moments first, second;
  double products = 0;  // Of their deviations.
};

/// A column, or the exact difference of two.
struct Variable {
  Variable(const Column& column) : values(column) {}

  /// Throws on unequal lengths.
  Variable(const Column& column, const Column& subtracted);

  Column values;
  std::optional<Column> minus;
};

/// No rows give the empty state. Throws on NaN, infinity, negative weights, and values whose
/// squares float64 cannot hold.
Moments moments_of(const Variable& variable, const std::optional<Column>& weights = {});
JointMoments joint_moments_of(const Variable& first, const Variable& second,
                              const std::optional<Column>& weights = {});

}  // namespace metricore
