#pragma once

// Reading the scores and weights of grouped rows, with their checks.

#include "metricore/primitives/groups.hpp"

namespace metricore::ranking {

/// Infinite scores are ordered like any other. NaN is refused.
class GroupedScores {
 public:
  GroupedScores(const Groups& groups, const Matrix& scores)
      : groups_(groups), values_(groups, scores) {}

  /// One thread's memory. Each read replaces the last.
  struct Buffers {
    Scratch<double> doubles;
    Scratch<std::uint64_t> integers;
  };

  /// Doubles that are ordered within the batch as the scores are.
  const double* read(Count batch, Buffers& buffers) const;

 private:
  const Groups& groups_;
  GroupedValues values_;
};

/// Refuses `input` unless `values`, which were read from it, are finite and not negative.
void require_not_negative(const double* values, Count count, const Matrix& input);

/// A copy of the weights, which must be finite, not negative and not all zero.
std::vector<double> read_weights(const Column& weights);

}  // namespace metricore::ranking
