#include "metricore/kernels/list_ranks.hpp"

#include "metricore/kernels/lane_sums.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kWidth = kLanes<double>;

void append(Items<double>& items, Doubles scores, Doubles gains, std::uint64_t chosen) {
  store_chosen(items.scores + items.count, scores, chosen);
  items.count = store_chosen(items.gains + items.count, gains, chosen) - items.gains;
}

/// Writes the item either way, since a branch would be unpredictable.
void append_if(bool chosen, Items<double>& items, double score, double gain) {
  items.scores[items.count] = score;
  items.gains[items.count] = gain;
  items.count += chosen;
}

void split_list(Items<const double> items, double pivot, SplitList& parts) {
  Items<double> higher = parts.higher, tied = parts.tied, lower = parts.lower;
  std::uint64_t relevant_higher = 0, relevant_lower = 0;
  Count item = 0;
  for (; item + kWidth <= items.count; item += kWidth) {
    const Doubles scores = load(items.scores + item), gains = load(items.gains + item);
    const std::uint64_t is_higher = to_bits(scores > pivot), is_lower = to_bits(scores < pivot);
    const std::uint64_t is_relevant = to_bits(gains != 0.0);
    relevant_higher |= is_higher & is_relevant;
    relevant_lower |= is_lower & is_relevant;
    append(higher, scores, gains, is_higher);
    append(lower, scores, gains, is_lower);
    tied.count = store_chosen(tied.gains + tied.count, gains, ~(is_higher | is_lower)) - tied.gains;
  }
  for (; item < items.count; ++item) {
    const double score = items.scores[item], gain = items.gains[item];
    const bool is_higher = score > pivot, is_lower = score < pivot;
    relevant_higher |= is_higher & (gain != 0);
    relevant_lower |= is_lower & (gain != 0);
    append_if(is_higher, higher, score, gain);
    append_if(is_lower, lower, score, gain);
    tied.gains[tied.count] = gain;
    tied.count += !(is_higher | is_lower);
  }
  parts = {higher, tied, lower, relevant_higher != 0, relevant_lower != 0};
}

struct Standing {
  Vector<std::int64_t> higher = {};
  Vector<std::int64_t> no_lower = {};
};

/// Comparing all pairs takes no branch that depends on the data, and so beats sorting.
inline Standing standing_among(const double* scores, Count count, Doubles own) {
  Standing standing;
#pragma GCC unroll 4
  for (Count other = 0; other < count; ++other) {
    standing.higher = scores[other] > own ? standing.higher + 1 : standing.higher;
    standing.no_lower = scores[other] >= own ? standing.no_lower + 1 : standing.no_lower;
  }
  return standing;
}

bool rank_few_relevant(Items<const double> items, FewRanks& ranks) {
  double scores[FewRanks::kRoom] = {};
  Items<double> relevant = {scores, ranks.gains, 0};
  Count item = 0;
  for (; item + kWidth <= items.count && relevant.count <= kFewRelevant; item += kWidth) {
    const Doubles gains = load(items.gains + item);
    append(relevant, load(items.scores + item), gains, to_bits(gains != 0.0));
  }
  for (; item < items.count && relevant.count <= kFewRelevant; ++item) {
    append_if(items.gains[item] != 0, relevant, items.scores[item], items.gains[item]);
  }
  if (relevant.count > kFewRelevant) return false;
  ranks.count = relevant.count;
  for (Count first = 0; first < relevant.count; first += kWidth) {
    const Doubles own = load(scores + first);
    const Standing standing = standing_among(items.scores, items.count, own);
    store(ranks.higher + first, standing.higher);
    store(ranks.no_lower + first, standing.no_lower);
    // The bound matters only if another thread writes to the input meanwhile.
    store(ranks.place + first, items.count <= kFewRelevant
                                   ? min(standing.higher, splat<std::int64_t>(kFewRelevant - 1))
                                   : standing_among(scores, relevant.count, own).higher);
  }
  return true;
}

double least_value_if_finite(const double* values, Count count) {
  Doubles least = splat(values[0]);
  Vector<std::int64_t> largest_bits{};
  for_each_row_vector(count, [&](auto read) {
    least = min(least, read(values));
    largest_bits = max(largest_bits, as<std::int64_t>(abs(read(values))));
  });
  return any(largest_bits >= as<std::int64_t>(splat(__builtin_inf()))) ? __builtin_nan("")
                                                                       : min_lane(least);
}

}  // namespace

const ListRankKernels ListRankKernels::METRICORE_LEVEL = {split_list, rank_few_relevant,
                                                          least_value_if_finite};

}  // namespace metricore
