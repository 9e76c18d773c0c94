#pragma once

// A ranked list, reduced to what any measure needs: where the relevant items stand.

#include <span>

#include "metricore/kernels/ranking/list_ranks.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::ranking {

/// Items of equal score, at least one of them relevant.
struct Tie {
  Count above;  // How many items score higher.
  Count size;
  Count relevant;

  /// The rank of its last item, counting from 1.
  Count last_rank() const { return above + size; }
};

struct JudgedList {
  std::span<const Tie> ties;  // From the highest score down.
  const double* gains;        // By rank, and only where there are ties.
  Count length;
  bool has_ties;  // Of more than one item.

  /// In the order of the input, zeros included.
  std::span<const double> gains_of(const Tie& tie) const {
    return {gains + tie.above, static_cast<std::size_t>(tie.size)};
  }
};

/// Ranks one list after another, in memory that it keeps.
///
/// It is a quicksort that never enters a part without relevant items, or one below the depth asked
/// for. So the top ten take linear time, and so do a few relevant items or a few distinct scores.
class Ranker {
 public:
  /// Holds the ties that begin within the first `depth` ranks. It lasts until the next call.
  /// No score is NaN, and no other thread can write to the items.
  JudgedList judge(Items<const double> items, Count depth);

 private:
  /// `home` is where `items` may be overwritten, or lie already.
  void rank(Items<const double> items, Items<double> home, Count above);
  bool rank_few(Items<const double> items, Count above);
  double choose_pivot(Items<const double> items, Count wanted);
  void add_tie(std::span<const double> gains, Count above);

  Count depth_ = 0;
  Scratch<double> memory_;
  Items<double> spare_ = {};
  double* spare_tied_ = nullptr;
  Scratch<double> gains_;
  Scratch<Tie> ties_;
  Count tie_count_ = 0;
  bool has_ties_ = false;
  std::uint64_t random_ = seed();

  static std::uint64_t seed();
};

/// The order of items with equal scores. With `average` they stay tied, and a measure takes its
/// mean over all their orders.
enum class Ties { average, input, reversed_input, best, worst };

class TieBreaker {
 public:
  /// The first `depth` ranks of `list` under the rule. It lasts until the next call.
  JudgedList apply(const JudgedList& list, Ties rule, Count depth);

 private:
  Scratch<Tie> ties_;
  Scratch<double> gains_;
};

class IdealOrder {
 public:
  /// The largest positive gains, `depth` at most, from `highest` down. None is negative.
  /// They last until the next call.
  std::span<const double> top(std::span<const double> gains, double highest, Count depth);

 private:
  Scratch<double> top_;
  Ranker ranker_;
};

/// What one thread needs to judge lists.
struct ListTools {
  Ranker ranker;
  TieBreaker breaker;
  IdealOrder ideal;
};

}  // namespace metricore::ranking
