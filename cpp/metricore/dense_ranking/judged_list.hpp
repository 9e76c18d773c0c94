#pragma once

// A ranked list, reduced to what any measure needs: where the relevant items stand.

#include <span>

#include "metricore/kernels/list_ranks.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/scratch.hpp"

namespace metricore::ranking {

/// Items of equal score, at least one of them relevant.
struct Tie {
  Count above;  // How many items score higher.
  Count size;
  Count relevant;
  double gain;  // Of all its items together.

  /// The rank of its last item, counting from 1.
  Count last_rank() const { return above + size; }
};

struct JudgedList {
  std::span<const Tie> ties;  // From the highest score down.
  Count length;
};

enum class EqualScores { tie, later_item_first };

/// Ranks one list after another, in memory that it keeps.
///
/// It is a quicksort that never enters a part without relevant items, or one below the depth asked
/// for. So the top ten take linear time, and so do a few relevant items or a few distinct scores.
class Ranker {
 public:
  /// Holds the ties that begin within the first `depth` ranks, and perhaps later ones. It lasts
  /// until the next call. No score is NaN.
  JudgedList judge(Items<const double> items, Count depth, EqualScores equal = EqualScores::tie);

 private:
  struct Gains {
    CompensatedSum total;
    Count relevant = 0;

    void add(double gain) {
      total.add(gain);
      relevant += gain != 0;
    }

    Tie tie(Count above, Count size) const { return {above, size, relevant, total.value()}; }
  };

  /// `home` is where `items` may be overwritten, or lie already.
  void rank(Items<const double> items, Items<double> home, Count above);
  bool rank_few(Items<const double> items, Count above);
  double choose_pivot(Items<const double> items, Count wanted);
  void add_tie(std::span<const double> gains, Count above);

  Count depth_ = 0;
  EqualScores equal_ = EqualScores::tie;
  Scratch<double> memory_;
  Items<double> spare_ = {};
  double* spare_tied_ = nullptr;
  Gains at_place_[kFewRelevant];
  Scratch<Tie> ties_;
  Count tie_count_ = 0;
  std::uint64_t random_ = seed();

  static std::uint64_t seed();
};

}  // namespace metricore::ranking
