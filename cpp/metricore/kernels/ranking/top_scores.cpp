#include "metricore/kernels/ranking/top_scores.hpp"

#include "metricore/runtime/read_ahead.hpp"
#include "metricore/simd/mask_bits.hpp"

namespace metricore {
namespace {

using namespace simd;

template <class Score>
constexpr Score kLowest = -__builtin_inf();

/// Calls `visit(first, scores)` for each kItemsPerWord items. The last are filled up with `filler`.
template <class Score, class Visit>
void for_each_word(const Score* scores, Count count, Score filler, Visit visit) {
  Count first = 0;
  for (; first + kItemsPerWord <= count; first += kItemsPerWord) visit(first, scores + first);
  if (first == count) return;
  Score last[kItemsPerWord];
  for (Count at = 0; at < kItemsPerWord; ++at) {
    last[at] = first + at < count ? scores[first + at] : filler;
  }
  visit(first, last);
}

template <class Score>
bool find_partition_maxima(const Score* scores, Count count, Count partitions, Score* maxima) {
  constexpr int lanes = kLanes<Score>;
  for (Count at = 0; at < partitions; at += lanes) store(maxima + at, splat(kLowest<Score>));
  decltype(Vector<Score>{} == 0) is_nan{};
  Count partition = 0;
  for_each_word(scores, count, kLowest<Score>, [&](Count, const Score* word) {
#pragma GCC unroll 8
    for (int at = 0; at < kItemsPerWord; at += lanes) {
      if (at * sizeof(Score) % 64 == 0) read_next_block(word + at);
      const Vector<Score> own = load(word + at);
      is_nan |= own != own;
      store(maxima + partition + at, max(load(maxima + partition + at), own));
    }
    partition = partition + kItemsPerWord == partitions ? 0 : partition + kItemsPerWord;
  });
  return !any(is_nan);
}

/// Quickselect. The lower values of a round overwrite those that it has read.
template <class Score>
Score find_nth_highest(const Score* values, Count count, Count rank, Score* spare) {
  constexpr int lanes = kLanes<Score>;
  Score* home = spare;
  Score* other = spare + count + kItemsPerWord;
  __builtin_memcpy(home, values, count * sizeof(Score));
  for (std::uint64_t random = count;;) {
    random = random * 6364136223846793005 + 1442695040888963407;
    const Score pivot = home[static_cast<Count>(WideCount{random} * count >> 64)];
    store(home + count, splat(pivot));
    Score *higher = other, *lower = home;
    for (Count at = 0; at < count; at += lanes) {
      const Vector<Score> own = load(home + at);
      higher = store_chosen(higher, own, to_bits(own > pivot));
      lower = store_chosen(lower, own, to_bits(own < pivot));
    }
    const Count above = higher - other, no_lower = count - (lower - home);
    if (rank > no_lower) {
      rank -= no_lower;
      count -= no_lower;
    } else if (rank <= above) {
      count = above;
      Score* const read = home;
      home = other;
      other = read;
    } else {
      return pivot;
    }
  }
}

template <class Score>
Count keep_from_floor(const Score* scores, Count count, Score floor, const std::uint64_t* excluded,
                      Count* kept_items, double* kept_scores) {
  constexpr int lanes = kLanes<Score>, wide_lanes = kLanes<double>;
  Count kept = 0;
  for_each_word(scores, count, Score(__builtin_nan("")), [&](Count first, const Score* word) {
    MaskBits<Score, kItemsPerWord> reaches_floor;
#pragma GCC unroll kIsNeon ? 32 : 8  // Unrolled in full, the masks stay in registers.
    for (int at = 0; at < kItemsPerWord; at += lanes) {
      reaches_floor.set(at, load(word + at) >= floor);
    }
    const std::uint64_t chosen = reaches_floor.word() & ~excluded[first / kItemsPerWord];
    if (chosen == 0) return;
    for (int at = 0; at < kItemsPerWord; at += wide_lanes) {
      const Vector<double> own = convert<double>(load<Score, wide_lanes>(word + at));
      // Compared again, so that not even a thread that writes to the input can slip in a NaN.
      const std::uint64_t wanted = chosen >> at & to_bits(own >= double{floor});
      store_chosen(kept_items + kept, lane_numbers<Count>() + (first + at), wanted);
      kept = store_chosen(kept_scores + kept, own, wanted) - kept_scores;
    }
  });
  return kept;
}

template <class Score>
constexpr ScoreScans<Score> kScoreScans = {find_partition_maxima<Score>, find_nth_highest<Score>,
                                           keep_from_floor<Score>};

}  // namespace

const TopScoreKernels TopScoreKernels::METRICORE_LEVEL = {kScoreScans<float>, kScoreScans<double>};

}  // namespace metricore
