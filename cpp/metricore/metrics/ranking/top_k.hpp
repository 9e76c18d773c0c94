#pragma once

// A recommender's lists of item ids against each user's relevant items.

#include "metricore/columns/matrix.hpp"
#include "metricore/metrics/ranking/scoring.hpp"
#include "metricore/metrics/ranking/user_items.hpp"

namespace metricore::ranking {

/// Where `evaluate_top_k` writes what is left of each user's list, and what that user lost.
struct ShownLists {
  Count places;
  Count* items;              // `places` for each user. A negative id is an empty place.
  Count* lengths;            // The places of the whole list, less those of excluded items.
  Count* excluded_relevant;  // How many relevant items are excluded.
};

/// `recommended` has a row of ids for each user, best first. A negative id is an empty place.
/// Excluded items are taken out, and those after them move up. `weights` may be null.
std::vector<MeasureResult> evaluate_top_k(const ItemRows& relevant, const ItemRows& excluded,
                                          const Matrix& recommended, const double* weights,
                                          std::span<const QueryMeasure> measures,
                                          const ShownLists& shown);

}  // namespace metricore::ranking
