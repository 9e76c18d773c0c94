#include "metricore/kernels/ranking/list_ranks.hpp"

#include "metricore/simd/lane_sums.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kWidth = kLanes<double>;

/// In a few steps rather than lane after lane, which short lists would feel. No lane is NaN.
inline double extreme_lane(Doubles values, Doubles pick(Doubles, Doubles)) {
#pragma GCC unroll 3
  for (std::int64_t distance = kWidth / 2; distance > 0; distance /= 2) {
    Doubles others;
#pragma GCC unroll 8
    for (int lane = 0; lane < kWidth; ++lane) others[lane] = values[lane ^ distance];
    values = pick(values, others);
  }
  return values[0];
}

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

/// Reads fewer items than a vector holds, and zeros after them.
struct LastItems {
  Count first;
  Count count;

  Doubles operator()(const double* values) const { return load_first(values + first, count); }
};

/// Calls `visit(read, lanes)` for each vector of items. `read(array)` gives zeros past the last
/// item, and `lanes` has a bit for each lane that holds one.
template <class Visit>
void for_each_item_vector(Count count, Visit visit) {
  Count item = 0;
  for (; item + kWidth <= count; item += kWidth) visit(WholeVector{item}, (1u << kWidth) - 1);
  visit(LastItems{item, count - item}, (1u << (count - item)) - 1);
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

/// Splits the scores into partitions. Their maxima are distinct items, so at least `wanted` items
/// score no lower than the `wanted`-th of those.
template <int partitions>
double bound_on_top(const double* scores, Count count, Count wanted) {
  constexpr int vectors = partitions / kWidth;
  Doubles highest[vectors];
  for (int at = 0; at < vectors; ++at) highest[at] = load(scores + at * kWidth);
  for (Count first = partitions; first + partitions <= count; first += partitions) {
    for (int at = 0; at < vectors; ++at) {
      highest[at] = max(highest[at], load(scores + first + at * kWidth));
    }
  }
  double each[partitions];
  for (int at = 0; at < vectors; ++at) store(each + at * kWidth, highest[at]);
  Doubles bound = splat(__builtin_inf());
  for (const Doubles own : highest) {
    const auto is_wanted = standing_among(each, partitions, own).higher < wanted;
    bound = min(bound, is_wanted ? own : bound);
  }
  return extreme_lane(bound, min<Doubles>);
}

Count keep_top_items(Items<const double> items, Count wanted, Items<double> top) {
  const double bound = wanted <= 12 ? bound_on_top<16>(items.scores, items.count, wanted)
                                    : bound_on_top<32>(items.scores, items.count, wanted);
  for_each_item_vector(items.count, [&](auto read, std::uint64_t lanes) {
    const Doubles scores = read(items.scores);
    append(top, scores, read(items.gains), to_bits(scores >= bound) & lanes);
  });
  return top.count;
}

bool rank_few_relevant(Items<const double> items, FewRanks& ranks) {
  double* const scores = ranks.scores;
  Items<double> relevant = {scores, ranks.gains, 0};
  const auto keep_relevant = [&](auto read) {
    const Doubles gains = read(items.gains);
    append(relevant, read(items.scores), gains, to_bits(gains != 0.0));
    return relevant.count <= kFewRelevant;
  };
  Count item = 0;
  for (; item + kWidth <= items.count; item += kWidth) {
    if (!keep_relevant(WholeVector{item})) return false;
  }
  if (!keep_relevant(LastItems{item, items.count - item})) return false;
  store(scores + relevant.count, Doubles{});
  ranks.count = relevant.count;
  for (Count first = 0; first < relevant.count; first += kWidth) {
    const Doubles own = load(scores + first);
    const Standing standing = standing_among(items.scores, items.count, own);
    store(ranks.higher + first, standing.higher);
    store(ranks.no_lower + first, standing.no_lower);
    store(ranks.place + first, items.count <= kFewRelevant
                                   ? standing.higher
                                   : standing_among(scores, relevant.count, own).higher);
  }
  return true;
}

Count gains_at_score(Items<const double> items, double score, double* out) {
  Count relevant = 0;
  for_each_item_vector(items.count, [&](auto read, std::uint64_t lanes) {
    const Doubles gains = read(items.gains);
    const std::uint64_t is_tied = to_bits(read(items.scores) == score) & lanes;
    out = store_chosen(out, gains, is_tied);
    relevant += __builtin_popcountll(is_tied & to_bits(gains != 0.0));
  });
  return relevant;
}

PairsInOrder count_pairs_in_order(Items<const double> items) {
  double relevant[kPairedList + 2 * kListPadding], irrelevant[kPairedList + 2 * kListPadding];
  double *relevant_end = relevant, *irrelevant_end = irrelevant;
  for_each_item_vector(items.count, [&](auto read, std::uint64_t lanes) {
    const std::uint64_t is_relevant = to_bits(read(items.gains) != 0.0);
    relevant_end = store_chosen(relevant_end, read(items.scores), is_relevant);
    irrelevant_end = store_chosen(irrelevant_end, read(items.scores), lanes & ~is_relevant);
  });
  // NaN is in order with nothing, so whole pairs of vectors can be compared.
  store(irrelevant_end, splat(__builtin_nan("")));
  store(irrelevant_end + kWidth, splat(__builtin_nan("")));
  Vector<std::int64_t> higher{}, no_lower{};
  for (const double* others = irrelevant; others < irrelevant_end; others += 2 * kWidth) {
    const Doubles first = load(others), second = load(others + kWidth);
    for (const double* score = relevant; score < relevant_end; ++score) {
      higher = plus_one_where(*score > second, plus_one_where(*score > first, higher));
      no_lower = plus_one_where(*score >= second, plus_one_where(*score >= first, no_lower));
    }
  }
  return {sum_lanes(higher + no_lower), relevant_end - relevant};
}

GainSummary summarize_gains(const double* gains, Count count) {
  Vector<std::int64_t> relevant{};
  Doubles highest{};
  for_each_item_vector(count, [&](auto read, std::uint64_t) {
    relevant = plus_one_where(read(gains) != 0.0, relevant);
    highest = max(highest, read(gains));
  });
  return {sum_lanes(relevant), extreme_lane(highest, max<Doubles>)};
}

GainStep step_down_from(const double* gains, Count count, double gain) {
  Vector<std::int64_t> equal{};
  Doubles next{};
  for_each_item_vector(count, [&](auto read, std::uint64_t) {
    equal = plus_one_where(read(gains) == gain, equal);
    next = max(next, read(gains) < gain ? read(gains) : Doubles{});
  });
  return {sum_lanes(equal), max_lane(next)};
}

Count top_gains_by_counting(const double* gains, Count count, Count wanted, double* top) {
  Vector<std::uint64_t> counters{};  // A byte for each gain.
  Vector<std::int64_t> fractional{};
  for_each_item_vector(count, [&](auto read, std::uint64_t) {
    const Doubles gain = read(gains), whole = gain + 0x1p52;  // Its low bits hold the integer.
    fractional |= whole - 0x1p52 != gain;
    counters += splat<std::uint64_t>(1) << ((as<std::uint64_t>(whole) & 7) << 3);
  });
  if (any(fractional)) return -1;
  // Byte i now counts the gains of 7 - i or more.
  const std::uint64_t at_least = __builtin_bswap64(sum_lanes(counters)) * 0x0101010101010101;
  const auto with_at_least = [=](int gain) { return Count(at_least >> 8 * (7 - gain) & 0xff); };
  for (Count first = 0; first < wanted; first += kWidth) {
    const auto places = lane_numbers<std::int64_t>() + first;
    Doubles gain{};
#pragma GCC unroll 8
    for (int level = 1; level <= kHighestCountedGain; ++level) {
      gain = places < with_at_least(level) ? splat<double>(level) : gain;
    }
    store(top + first, gain);
  }
  return min(wanted, with_at_least(1));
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

const ListRankKernels ListRankKernels::METRICORE_LEVEL = {
    split_list,     keep_top_items,        rank_few_relevant,
    gains_at_score, count_pairs_in_order,  summarize_gains,
    step_down_from, top_gains_by_counting, least_value_if_finite};

}  // namespace metricore
