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
  ties_.at_least(std::min(items.count, std::min(depth, items.count) + kFewRelevant));
  tie_count_ = 0;
  depth_ = depth;
  equal_ = equal;
  rank(items, {memory + 3 * room, memory + 4 * room, 0}, 0);
  return {{ties_.data(), static_cast<std::size_t>(tie_count_)}, items.count};
}

void Ranker::rank(Items<const double> items, Items<double> home, Count above) {
  while (above < depth_) {
    // If only the top of a long list is wanted, cutting the rest off comes first.
    const bool mostly_wanted = items.count <= kFewRelevant || items.count / 4 <= depth_ - above;
    if (mostly_wanted && rank_few(items, above)) return;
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

/// False if many items are relevant, or if there are ties to break.
bool Ranker::rank_few(Items<const double> items, Count above) {
  FewRanks ranks;
  if (!kernels<ListRankKernels>().rank_few(items, ranks)) return false;
  std::uint64_t places = 0;  // A bit for each that is taken.
  Count item_at[kFewRelevant];
  for (Count item = 0; item < ranks.count; ++item) {
    if (equal_ != EqualScores::tie && ranks.no_lower[item] > ranks.higher[item] + 1) return false;
    const Count place = ranks.place[item];
    places |= std::uint64_t{1} << place;
    item_at[place] = item;
    at_place_[place] = {};
  }
  for (Count item = 0; item < ranks.count; ++item)
    at_place_[ranks.place[item]].add(ranks.gains[item]);
  Tie* next = ties_.data() + tie_count_;
  for (; places != 0; places &= places - 1) {
    const Count place = std::countr_zero(places), item = item_at[place];
    const Count higher = ranks.higher[item];
    *next++ = at_place_[place].tie(above + higher, ranks.no_lower[item] - higher);
  }
  tie_count_ = next - ties_.data();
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
