#include "metricore/dense_ranking/judged_list.hpp"

#include <algorithm>
#include <bit>
#include <chrono>

#include "metricore/runtime/interrupt.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore::ranking {
namespace {

Items<const double> read_only(Items<double> items) {
  return {items.scores, items.gains, items.count};
}

Items<double> empty_at(Items<double> items, Count offset) {
  return {items.scores + offset, items.gains + offset, 0};
}

}  // namespace

// The pivots change no result. As they cannot be foreseen, no input takes quadratic time.
std::uint64_t Ranker::seed() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

JudgedList Ranker::judge(Items<const double> items, Count depth, EqualScores equal) {
  const Count room = items.count + kListPadding;
  double* const memory = memory_.at_least(5 * room);
  spare_ = {memory, memory + room, 0};
  spare_tied_ = memory + 2 * room;
  ties_.at_least(std::min(items.count, std::min(depth, items.count) + kShortList));
  tie_count_ = 0;
  depth_ = depth;
  equal_ = equal;
  rank(items, {memory + 3 * room, memory + 4 * room, 0}, 0);
  return {{ties_.data(), static_cast<std::size_t>(tie_count_)}, items.count};
}

void Ranker::rank(Items<const double> items, Items<double> home, Count above) {
  while (above < depth_) {
    if (items.count <= kShortList && rank_short(items, above)) return;
    if (items.count >= 1 << 16) poll_interrupt();
    SplitList parts = {spare_, {nullptr, spare_tied_, 0}, empty_at(home, 0)};
    kernels<ListRankKernels>().split(items, choose_pivot(items, depth_ - above), parts);

    // The spare memory is needed again, so its parts move in behind the lower one.
    Items<double> higher = empty_at(home, parts.lower.count + parts.tied.count);
    double* const tied = home.gains + parts.lower.count;
    const Count above_tied = above + parts.higher.count;
    if (above_tied < depth_) std::copy_n(parts.tied.gains, parts.tied.count, tied);
    if (parts.higher_has_relevant) {
      higher.count = parts.higher.count;
      std::copy_n(parts.higher.scores, higher.count, higher.scores);
      std::copy_n(parts.higher.gains, higher.count, higher.gains);
      rank(read_only(higher), higher, above);
    }
    if (above_tied < depth_) add_tie({tied, tied + parts.tied.count}, above_tied);
    if (!parts.lower_has_relevant) return;
    items = read_only(parts.lower);
    above = above_tied + parts.tied.count;
  }
}

/// False if there are ties to break, which takes the order of all items.
bool Ranker::rank_short(Items<const double> items, Count above) {
  ShortRanks ranks;
  kernels<ListRankKernels>().rank_short(items, ranks);
  std::uint64_t places = 0;  // Bit i is set where a tie has i items above it.
  Count item_at[kShortList];
  for (Count item = 0; item < ranks.count; ++item) {
    const Count place = ranks.higher[item];
    if (equal_ != EqualScores::tie && ranks.no_lower[item] > place + 1) return false;
    places |= std::uint64_t{1} << place;
    item_at[place] = item;
  }
  Tie* const ties = ties_.data() + tie_count_;
  Count count = 0;
  for (std::uint64_t rest = places; rest != 0; rest &= rest - 1) {
    const Count place = std::countr_zero(rest), item = item_at[place];
    ties[count++] = {above + place, ranks.no_lower[item] - place, 1, ranks.gains[item]};
  }
  tie_count_ += count;
  if (count == ranks.count) return true;

  // Relevant items share ties. Clearing only the places in use is quicker than clearing all.
  for (Count item = 0; item < ranks.count; ++item) shared_[ranks.higher[item]] = {};
  for (Count item = 0; item < ranks.count; ++item)
    shared_[ranks.higher[item]].add(ranks.gains[item]);
  for (Tie& tie : std::span(ties, count)) tie = shared_[tie.above - above].tie(tie.above, tie.size);
  return true;
}

/// A score near the middle, or near the top if only the `wanted` highest matter.
double Ranker::choose_pivot(Items<const double> items, Count wanted) {
  const auto draw = [&] {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return items.scores[static_cast<Count>(WideCount{random_} * items.count >> 64)];
  };
  const Count draws = std::clamp<Count>(items.count / wanted / 2, 3, 16);
  double first = draw(), second = draw();
  if (first < second) std::swap(first, second);
  for (Count drawn = 2; drawn < draws; ++drawn) {
    const double score = draw();
    second = std::max(second, std::min(first, score));
    first = std::max(first, score);
  }
  return second;
}

void Ranker::add_tie(std::span<const double> gains, Count above) {
  if (equal_ == EqualScores::later_item_first) {
    for (auto gain = gains.rbegin(); gain != gains.rend() && above < depth_; ++gain, ++above) {
      if (*gain != 0) ties_[tie_count_++] = {above, 1, 1, *gain};
    }
    return;
  }
  Gains sum;
  for (const double gain : gains) sum.add(gain);
  if (sum.relevant > 0) ties_[tie_count_++] = sum.tie(above, std::ssize(gains));
}

}  // namespace metricore::ranking
