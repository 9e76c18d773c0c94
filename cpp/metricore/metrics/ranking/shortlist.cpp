#include "metricore/metrics/ranking/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

// With this many partitions for each wanted item, few of those share one, and the bound is close.
constexpr Count kPartitionsPerRank = 4;

template <class Score>
constexpr Score kUnbounded = -std::numeric_limits<Score>::infinity();

template <class Score>
const ScoreScans<Score>& score_scans() {
  if constexpr (std::is_same_v<Score, float>) {
    return kernels<TopScoreKernels>().of_floats;
  } else {
    return kernels<TopScoreKernels>().of_doubles;
  }
}

std::uint64_t bit_of_item(Count item) { return std::uint64_t{1} << item % kItemsPerWord; }

}  // namespace

Shortlist::Shortlist(Count catalogue)
    : catalogue_(catalogue), marks_(ceil_div(catalogue, kItemsPerWord)) {}

bool Shortlist::is_marked(Count item) const {
  return marks_[item / kItemsPerWord] & bit_of_item(item);
}

void Shortlist::start(Count user, const UserItems& relevant, const UserItems& excluded) {
  relevant_ = relevant;
  excluded_ = excluded;
  size_ = relevant_count_ = excluded_count_ = excluded_relevant_ = 0;
  // The marks are free until the excluded items get them.
  for (const Count item : relevant.items) {
    if (is_marked(item)) fail_on_repeated_item(user);
    marks_[item / kItemsPerWord] |= bit_of_item(item);
  }
  for (const Count item : relevant.items) marks_[item / kItemsPerWord] = 0;

  for (std::size_t at = 0; at < excluded.items.size(); ++at) {
    const Count item = excluded.items[at];
    if (excluded.values[at] == 0 || is_marked(item)) continue;
    marks_[item / kItemsPerWord] |= bit_of_item(item);
    ++excluded_count_;
  }
  for (std::size_t at = 0; at < relevant.items.size(); ++at) {
    relevant_count_ += relevant.values[at] > 0;
    excluded_relevant_ += relevant.values[at] > 0 && is_marked(relevant.items[at]);
  }
}

void Shortlist::clear() {
  for (const Count item : excluded_.items) marks_[item / kItemsPerWord] = 0;
}

template <class Score>
Score Shortlist::bound_on_top(const Score* scores, Score* maxima, Count partitions,
                              Count wanted) const {
  for (const Count item : excluded_.items) {
    Score& highest = maxima[item & (partitions - 1)];
    highest = scores[item] < highest ? highest : kUnbounded<Score>;
  }
  return score_scans<Score>().nth_highest(maxima, partitions, wanted, maxima + partitions);
}

template <class Score>
bool Shortlist::fill(const Score* scores, Count depth, Count top) {
  const ScoreScans<Score>& scans = score_scans<Score>();
  const Count wanted = std::max(depth, top);
  const bool is_bounded = 0 < wanted && wanted < catalogue_ / kPartitionsPerRank;
  const Count needed = is_bounded ? kPartitionsPerRank * wanted + excluded_count_ : 0;
  const Count partitions = std::bit_ceil<std::uint64_t>(std::max(needed, kItemsPerWord));
  auto* const maxima = reinterpret_cast<Score*>(spare_.at_least(3 * (partitions + kItemsPerWord)));
  if (!scans.partition_maxima(scores, catalogue_, partitions, maxima)) return false;
  if (wanted == 0) return true;

  const Score bound =
      is_bounded ? bound_on_top(scores, maxima, partitions, wanted) : kUnbounded<Score>;
  bool is_needed = top > 0;
  Score floor = is_needed ? bound : -kUnbounded<Score>;
  for (std::size_t at = 0; at < relevant_.items.size(); ++at) {
    const Score score = scores[relevant_.items[at]];
    if (score >= bound && relevant_.values[at] > 0 && !is_marked(relevant_.items[at])) {
      floor = std::min(floor, score);
      is_needed = true;
    }
  }
  if (!is_needed) return true;

  const Count room = catalogue_ + kItemsPerWord;
  Count* const items = items_.at_least(room);
  size_ = scans.keep_from(scores, catalogue_, floor, marks_.data(), items, scores_.at_least(room));
  std::fill_n(gains_.at_least(room), size_, 0.0);
  for (std::size_t at = 0; at < relevant_.items.size(); ++at) {
    const Count item = relevant_.items[at];
    if (scores[item] < floor) continue;
    const Count place = std::lower_bound(items, items + size_, item) - items;
    if (place < size_ && items[place] == item) gains_[place] = relevant_.values[at];
  }
  return true;
}

template bool Shortlist::fill(const float*, Count, Count);
template bool Shortlist::fill(const double*, Count, Count);

double Shortlist::score_at(Count rank) {
  double* const spare = spare_.at_least(2 * (size_ + kItemsPerWord));
  return score_scans<double>().nth_highest(scores_.data(), size_, rank, spare);
}

}  // namespace metricore::ranking
