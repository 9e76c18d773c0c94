#pragma once

// A run against qrels, by the rules of trec_eval.

#include "metricore/metrics/ranking/listing.hpp"
#include "metricore/metrics/ranking/scoring.hpp"

namespace metricore::ranking {

struct TrecRules {
  bool scores_absent;    // A judged query that the run lacks is scored as an empty list.
  Count most_documents;  // Of each query; the rest of its list is dropped.
  double least_grade;    // Lower grades count as 0.
};

struct TrecResult {
  std::vector<std::string_view> queries;  // Those that were scored, in the order of the qrels.
  std::vector<Count> documents;           // How many each of them ranked.
  std::vector<MeasureResult> measures;
  Count matches = 0;   // Documents of the run that are in the qrels for their query.
  Count absent = 0;    // Judged queries that the run lacks.
  Count unjudged = 0;  // Queries of the run that the qrels lack.
};

/// For the measures, the order of the input is that of descending document ids.
TrecResult evaluate_trec(const Listing& qrels, const Listing& run, TrecRules rules,
                         std::span<const QueryMeasure> measures);

}  // namespace metricore::ranking
