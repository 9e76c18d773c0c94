#pragma once

// Each function gives the weighted sum of a measure over the rows of a matrix, as the only term.

#include <optional>

#include "metricore/metrics/dense_ranking/dense_lists.hpp"
#include "metricore/metrics/ranking/judged_list.hpp"

namespace metricore::ranking {

using Weights = std::optional<Column>;

/// DCG with logarithms to base 2, over the first `depth` ranks.
Totals sum_dcg(const Matrix& gains, const Matrix& scores, const Weights& weights, Count depth,
               Ties ties);

/// A row without relevant items counts as 0.
Totals sum_ndcg(const Matrix& gains, const Matrix& scores, const Weights& weights, Count depth,
                Ties ties);

/// How far down one must read to find every relevant label. A tie counts against the ranking.
Totals sum_coverage(const DenseLists::Gains& labels, const Matrix& scores, const Weights& weights);

/// For a measure of relevant and irrelevant labels, such as `misordered_share`.
Totals sum_label_measure(const DenseLists::Gains& labels, const Matrix& scores,
                         const Weights& weights, double (*measure)(const JudgedList&));

}  // namespace metricore::ranking
