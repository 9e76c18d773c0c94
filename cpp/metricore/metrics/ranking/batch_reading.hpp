#pragma once

// Reading the scores, grades and weights of grouped rows, with their checks. All come as
// copies, since the ranker must get the same value each time that it looks.

#include "metricore/primitives/groups.hpp"

namespace metricore::ranking {

/// One thread's memory for one column. Each read replaces the last.
struct BatchBuffers {
  Scratch<double> doubles;
  Scratch<std::uint64_t> integers;
};

/// Doubles that are ordered within the batch as the scores are. Infinite scores are ordered like
/// any other, and NaN is an error.
const double* read_scores(const GroupedValues& scores, Count batch, BatchBuffers& buffers);

/// Grades or weights, which must be finite and not negative.
const double* read_amounts(const GroupedValues& amounts, Count batch, BatchBuffers& buffers);

/// A copy of the weights, which must be finite, not negative and not all zero.
std::vector<double> read_weights(const Column& weights);

}  // namespace metricore::ranking
