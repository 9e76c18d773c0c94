#pragma once

// Placements of rows that no one process holds. Borders cut the scores into ranges, and a score
// that equals a border is a range of its own, so that a large tie need not be brought together. A
// row's placement is what the other ranges give all rows of its own, plus what it wins within that.

#include "metricore/metrics/thresholds/scored_rows.hpp"

namespace metricore::intervals {

/// `borders` fall, and have the scores' type. A score above them all is in range 0, one that equals
/// the first in range 1, and so on.
void find_score_ranges(const Column& scores, const Column& borders, std::int32_t* ranges);

/// For each row, the weight of the other class that it is rightly ordered against, with a tie
/// counting half. A row without weight gets 0.
void write_pairs_won(const ScoredRows& rows, double* won);

}  // namespace metricore::intervals
