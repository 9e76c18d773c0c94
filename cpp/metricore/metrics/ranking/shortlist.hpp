#pragma once

// Of one user's scores for a whole catalogue, the few that a ranking needs.
//
// One pass splits the items into partitions and finds the highest score of each. Those are distinct
// items, so the k-th of them is a bound on the top k, in whatever order the scores come. A relevant
// item below the bound needs no rank, and an item below the other relevant ones changes none. A
// second pass, in cache, keeps the rest. Most users of a large catalogue need no second pass.

#include <cstdint>
#include <vector>

#include "metricore/kernels/ranking/list_ranks.hpp"
#include "metricore/kernels/ranking/top_scores.hpp"
#include "metricore/metrics/ranking/user_items.hpp"

namespace metricore::ranking {

/// One user's after another, in memory that it keeps.
class Shortlist {
 public:
  explicit Shortlist(Count catalogue);

  /// Starts on a user, with an empty list. The rows must last until the next call of `clear`.
  void start(Count user, const UserItems& relevant, const UserItems& excluded);

  /// Keeps what gives the relevant items their ranks down to `depth`, and all of the `top` highest
  /// items with their ties. False if a score is NaN.
  template <class Score>
  bool fill(const Score* scores, Count depth, Count top);

  void clear();

  Count relevant() const { return relevant_count_; }
  Count excluded() const { return excluded_count_; }
  Count excluded_relevant() const { return excluded_relevant_; }

  /// In the order of their ids, with grades for gains.
  Items<const double> ranked() const { return {scores_.data(), gains_.data(), size_}; }
  const Count* items() const { return items_.data(); }

  /// For a rank from 1 to the list's length.
  double score_at(Count rank);

 private:
  /// At least `wanted` items that are not excluded score no lower, or else it is -inf.
  template <class Score>
  Score bound_on_top(const Score* scores, Score* maxima, Count partitions, Count wanted) const;

  bool is_marked(Count item) const;

  Count catalogue_;
  UserItems relevant_, excluded_;
  Count relevant_count_ = 0, excluded_count_ = 0, excluded_relevant_ = 0;
  std::vector<std::uint64_t> marks_;  // A bit for each item that is excluded.
  Scratch<double> spare_;
  Scratch<Count> items_;
  Scratch<double> scores_, gains_;
  Count size_ = 0;
};

}  // namespace metricore::ranking
