#include "metricore/metrics/ranking/judged_list.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <functional>
#include <utility>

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

JudgedList Ranker::judge(Items<const double> items, Count depth) {
  const Count room = items.count + kListPadding;
  double* const memory = memory_.at_least(5 * room);
  spare_ = {memory, memory + room, 0};
  spare_tied_ = memory + 2 * room;
  ties_.at_least(std::min(items.count, depth) + kFewRelevant);
  tie_count_ = 0;
  depth_ = depth;
  has_ties_ = false;
  gains_.at_least(room);
  Items<double> home = {memory + 3 * room, memory + 4 * room, 0};
  if (depth <= kShortTop && items.count > kFewRelevant) {
    home.count = kernels<ListRankKernels>().keep_top(items, depth, home);
    rank(read_only(home), home, 0);
  } else {
    rank(items, home, 0);
  }
  return {
      {ties_.data(), static_cast<std::size_t>(tie_count_)}, gains_.data(), items.count, has_ties_};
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

/// False if many items are relevant.
bool Ranker::rank_few(Items<const double> items, Count above) {
  const ListRankKernels& kernel = kernels<ListRankKernels>();
  FewRanks ranks;
  if (!kernel.rank_few(items, ranks)) return false;
  std::uint64_t places = 0;  // A bit for each that is taken, and within the depth.
  Count item_at[kFewRelevant];
  for (Count item = 0; item < ranks.count; ++item) {
    places |= std::uint64_t{ranks.higher[item] < depth_ - above} << ranks.place[item];
    item_at[ranks.place[item]] = item;
  }
  Tie* tie = ties_.data() + tie_count_;
  for (; places != 0; places &= places - 1, ++tie) {
    const Count item = item_at[std::countr_zero(places)];
    *tie = {above + ranks.higher[item], ranks.no_lower[item] - ranks.higher[item], 1};
    gains_[tie->above] = ranks.gains[item];
    if (tie->size == 1) continue;
    tie->relevant = kernel.gains_at(items, ranks.scores[item], &gains_[tie->above]);
    has_ties_ = true;
  }
  tie_count_ = tie - ties_.data();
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
  const Count relevant = kernels<ListRankKernels>().summarize(gains.data(), gains.size()).relevant;
  if (relevant == 0) return;
  std::ranges::copy(gains, gains_.data() + above);
  ties_[tie_count_++] = {above, std::ssize(gains), relevant};
  has_ties_ |= gains.size() > 1;
}

JudgedList TieBreaker::apply(const JudgedList& list, Ties rule, Count depth) {
  if (rule == Ties::average || !list.has_ties) return list;
  const Count reach = list.ties.back().last_rank();
  double* const gains = gains_.at_least(reach);
  Tie* const ties = ties_.at_least(reach + 1);
  std::size_t count = 0;
  for (const Tie& tie : list.ties) {
    const std::span order(gains + tie.above, tie.size);
    std::ranges::copy(list.gains_of(tie), order.begin());
    if (rule == Ties::reversed_input) std::ranges::reverse(order);
    if (rule == Ties::best) std::ranges::sort(order, std::greater{});
    if (rule == Ties::worst) std::ranges::sort(order);
    for (Count above = tie.above; above < std::min(tie.last_rank(), depth); ++above) {
      ties[count] = {above, 1, 1};
      count += gains[above] != 0;
    }
  }
  return {{ties, count}, gains, list.length, false};
}

std::span<const double> IdealOrder::top(std::span<const double> gains, double highest,
                                        Count depth) {
  // Grades take few values, so it is quickest to count each in turn.
  constexpr int kMostRounds = 8;
  const Count count = std::ssize(gains), wanted = std::min(depth, count);
  double* const top = top_.at_least(wanted + kListPadding);
  if (count <= kCountedList && highest <= kHighestCountedGain) {
    const Count counted =
        kernels<ListRankKernels>().top_by_counting(gains.data(), count, wanted, top);
    if (counted >= 0) return {top, static_cast<std::size_t>(counted)};
  }
  std::size_t found = 0;
  for (int round = 0; round < kMostRounds; ++round) {
    if (highest == 0 || std::cmp_equal(found, wanted)) return {top, found};
    const GainStep step = kernels<ListRankKernels>().step_down(gains.data(), count, highest);
    const Count taken = std::min<Count>(step.equal, wanted - found);
    std::fill_n(top + found, taken, highest);
    found += taken;
    highest = step.next;
  }
  const JudgedList list = ranker_.judge({gains.data(), gains.data(), count}, wanted);
  return {list.gains,
          std::size_t(list.ties.empty() ? 0 : std::min(list.ties.back().last_rank(), wanted))};
}

}  // namespace metricore::ranking
