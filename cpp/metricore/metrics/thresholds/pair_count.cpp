#include "metricore/metrics/thresholds/pair_count.hpp"

#include <cmath>

#include "metricore/metrics/thresholds/rare_class.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/metrics/thresholds/score_ranges.hpp"
#include "metricore/metrics/thresholds/tally.hpp"
#include "metricore/primitives/exact_share.hpp"
#include "metricore/primitives/key_index.hpp"

namespace metricore {
namespace {

// Up to here the keys stay in the second-level cache, and a thread keeps the room for them.
constexpr Count kMostCachedRows = 65'536;
// Up to here, scattering the rows into ranges gains nothing but work for a second thread.
constexpr Count kMostRowsForOneThread = 400'000;

template <class Key>
PairCount count_in_cache(const ClassSplit<Key>& split, KeyIndex<Key>& index) {
  const Count positives = split.of[kPositive].size, negatives = split.of[kNegative].size;
  if (positives == 0 || negatives == 0) return {positives, negatives};
  const Side smaller = positives <= negatives ? kPositive : kNegative;
  const auto &indexed = split.of[smaller], &queries = split.of[1 - smaller];
  index.assign(indexed.keys.data(), indexed.size);
  return PairCount::from_ranks(smaller, positives, negatives,
                               index.twice_ranks(queries.keys.data(), queries.size));
}

template <class Key>
struct OneRange {
  PairCount count(const ScoredRows& rows) {
    split.read(rows, 0, rows.size());
    return count_in_cache(split, index);
  }

  ClassSplit<Key> split;
  KeyIndex<Key> index;
};

template <class Key>
PairCount count_by_range(const ScoredRows& rows, const ThreadPool& pool) {
  const ScoreRanges<Key> score_ranges(rows, pool, ScoreRanges<Key>::Order::any);
  const auto& ranges = score_ranges.ranges();
  struct alignas(64) Worker {
    Scratch<Key> keys;
    KeyIndex<Key> index;
    TallyTable<Key> tally;
  };
  std::vector<Worker> workers(pool.size());
  std::vector<PairCount> counts(ranges.size());
  pool.run(std::ssize(ranges), [&](Count task, int worker) {
    const auto& range = ranges[task];
    if (range.is_tie() || range.rows[kPositive] == 0 || range.rows[kNegative] == 0) {
      counts[task] = PairCount::of_tie(range.rows[kPositive], range.rows[kNegative]);
      return;
    }
    auto& [keys, index, tally] = workers[worker];
    if (const std::optional<PairCount> tallied = tally.count_pairs(score_ranges, range)) {
      counts[task] = *tallied;
      return;
    }
    const auto [negatives, positives] = range.rows;
    const Side smaller = positives <= negatives ? kPositive : kNegative;
    score_ranges.gather(range, smaller, keys.at_least(range.rows[smaller] + kPadding), nullptr);
    index.assign(keys.data(), range.rows[smaller]);
    WideCount twice_ranks = 0;
    score_ranges.for_each_page(range, Side(1 - smaller), [&](const auto& page) {
      twice_ranks += workers[worker].index.twice_ranks(page.keys, page.size);
    });
    counts[task] = PairCount::from_ranks(smaller, positives, negatives, twice_ranks);
  });
  PairCount total;
  for (const PairCount& count : counts) total.append(count);
  return total;
}

}  // namespace

PairCount PairCount::from_ranks(Side indexed, Count positives, Count negatives,
                                WideCount twice_ranks) {
  const WideCount twice_pairs = WideCount(2 * positives) * negatives;
  return {positives, negatives, indexed == kPositive ? twice_ranks : twice_pairs - twice_ranks};
}

RocArea PairCount::area() const {
  const WideCount pairs = WideCount(positives) * negatives;
  if (pairs == 0) return {NAN, NAN};
  return {exact_share(twice_u, 2 * pairs), twice_u >= pairs ? exact_share(twice_u - pairs, pairs)
                                                            : -exact_share(pairs - twice_u, pairs)};
}

PairCount count_pairs(const ScoredRows& rows) {
  return with_key_type(rows.scores.type(), [&]<class Key>(Key) {
    const ThreadPool pool(rows.size(), kSingleRangeRows);
    if (const auto count = count_with_rare_class<Key>(rows, pool)) return *count;
    if (pool.size() > 1 || rows.size() > kMostRowsForOneThread)
      return count_by_range<Key>(rows, pool);
    if (rows.size() > kMostCachedRows) return OneRange<Key>().count(rows);
    thread_local OneRange<Key> kept;  // Kept per thread, so that repeated calls, as in a parameter
                                      // search, allocate nothing.
    return kept.count(rows);
  });
}

}  // namespace metricore
