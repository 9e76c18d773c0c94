#pragma once

// Measures of each user's ranking of a whole catalogue, from blocks of users' scores. A user's
// shortlist is scored like any other query.

#include <atomic>
#include <memory>
#include <optional>

#include "metricore/columns/matrix.hpp"
#include "metricore/metrics/ranking/scoring.hpp"
#include "metricore/metrics/ranking/shown_items.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::ranking {

/// An item that is known to score as another does, whatever rounding made of its own scores.
struct DuplicateItem {
  Count item;
  Count original;
};

struct CatalogueTask {
  Count users;
  Count items;
  ItemRows relevant;
  ItemRows excluded;
  std::vector<QueryMeasure> measures;
  std::vector<CoverageRule> coverages;
  std::vector<DuplicateItem> duplicates;
};

struct CatalogueResult {
  std::vector<MeasureResult> measures;
  std::vector<ShownItems> coverages;
  std::vector<Count> lengths;            // For each user, how many items were ranked.
  std::vector<Count> excluded_relevant;  // And how many relevant ones are excluded.
};

class CatalogueRanking {
 public:
  explicit CatalogueRanking(CatalogueTask task);

  /// Scores the users from `first` on. `rows` has the row of each in `scores`, or -1 for an empty
  /// list. Without a `worker` it uses the pool. With one it stays on this thread, and may run
  /// beside calls for other workers.
  void add(Count first, const Matrix& scores, const Column& rows, std::optional<int> worker);

  /// Once, after all users. `weights` is null, or has one for each user.
  CatalogueResult finish(const double* weights);

  Count users() const { return task_.users; }
  int workers() const { return pool_.size(); }

 private:
  struct alignas(64) Worker {
    explicit Worker(const CatalogueTask& task);

    Shortlist list;
    std::vector<ShownItems> coverages;
    ItemBuffers relevant, excluded;
    Scratch<float> floats;
    Scratch<double> doubles;
    Scratch<std::uint64_t> integers;
  };

  void score(Count user, const Matrix& scores, Count row, int worker);
  void fill_list(Count user, const Matrix& scores, Count row, Worker& worker) const;

  /// The row of `scores`, in which duplicates have the scores of their originals.
  template <class Score>
  const Score* read_row(const Matrix& scores, Count row, Scratch<Score>& buffer) const;

  CatalogueTask task_;
  ItemsByUser relevant_, excluded_;
  double highest_grade_;
  Count top_ = 0;  // The deepest cut-off of a coverage.
  ThreadPool pool_;
  std::vector<std::unique_ptr<Worker>> workers_;  // Each is made by its thread, if that takes part.
  Scoring scoring_;
  CatalogueResult result_;
  std::atomic<Count> users_added_ = 0;
};

}  // namespace metricore::ranking
