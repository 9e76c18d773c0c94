#pragma once

// A recommender's lists of item ids against each user's relevant items.

#include <optional>

#include "metricore/columns/matrix.hpp"
#include "metricore/metrics/ranking/scoring.hpp"

namespace metricore::ranking {

/// Compressed rows, one for each user.
struct RelevantItems {
  Column starts;
  Column items;
  Column grades;
};

/// `recommended` has a row of ids for each user, best first. A negative id is an empty place.
std::vector<MeasureResult> evaluate_top_k(const RelevantItems& relevant, const Matrix& recommended,
                                          const std::optional<Column>& weights,
                                          std::span<const QueryMeasure> measures);

}  // namespace metricore::ranking
