#pragma once

// All of the input but the scores: which query each row belongs to, its grade and the query's
// weight. It is prepared once, and any number of threads may then score against it.

#include <atomic>
#include <memory>
#include <optional>

#include "metricore/metrics/ranking/scoring.hpp"
#include "metricore/primitives/groups.hpp"

namespace metricore::ranking {

class Judgements {
 public:
  /// `weights` has one per row, equal within each query, or else one per query. `documents` are
  /// integers, and none may come twice in a query. `queries` and `grades` must outlive it, and stay
  /// as they are.
  Judgements(const Groups& queries, const Matrix& grades, const std::optional<Column>& weights,
             const std::optional<Column>& documents);

  /// One for each query, or none.
  const std::vector<double>& weights() const { return weights_; }

  /// With `by_document`, the order of the input is that of descending documents, compared as text.
  std::vector<MeasureResult> score(const Matrix& scores, std::span<const QueryMeasure> measures,
                                   bool by_document) const;

 private:
  /// Those of the first call that succeeds. They are set once, so that no thread has to wait.
  struct FirstIdeals : std::atomic<const Ideals*> {
    ~FirstIdeals() { delete load(); }
  };

  void weigh_queries(const Column& weights);
  void order_by(const Column& documents);

  const Groups& queries_;
  GroupedValues grades_;
  Count longest_;
  std::vector<double> weights_;
  Scratch<Count> document_order_;  // For each place, the row of the batch that comes to it.
  std::unique_ptr<FirstIdeals> first_ideals_ = std::make_unique<FirstIdeals>();
};

}  // namespace metricore::ranking
