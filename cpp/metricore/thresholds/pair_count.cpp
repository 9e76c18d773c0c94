#include "metricore/thresholds/pair_count.hpp"

#include <atomic>
#include <limits>

#include "metricore/primitives/exact_share.hpp"
#include "metricore/primitives/key_index.hpp"
#include "metricore/thresholds/score_keys.hpp"
#include "metricore/thresholds/score_ranges.hpp"

namespace metricore {
namespace {

constexpr Count kStreamedSpan = 32'768;
constexpr Count kFinelyBinnedKeys = 65'536;

/// From the ranks of the other class among the keys of the `indexed` one. Keys fall as scores rise.
PairCount from_ranks(Side indexed, Count positives, Count negatives, WideCount twice_ranks) {
  const WideCount twice_pairs = WideCount(2 * positives) * negatives;
  return {positives, negatives, indexed == kPositive ? twice_ranks : twice_pairs - twice_ranks};
}

template <class Key>
PairCount count_in_cache(const ClassSplit<Key>& split, KeyIndex<Key>& index) {
  const Count positives = split.of[kPositive].size, negatives = split.of[kNegative].size;
  if (positives == 0 || negatives == 0) return {positives, negatives};
  const Side smaller = positives <= negatives ? kPositive : kNegative;
  const auto &indexed = split.of[smaller], &queries = split.of[1 - smaller];
  index.assign(indexed.keys.data(), indexed.size);
  return from_ranks(smaller, positives, negatives,
                    index.twice_ranks(queries.keys.data(), queries.size));
}

template <class Key>
PairCount count_by_range(const ScoredRows& rows, const Team& team) {
  const ScoreRanges<Key> partition(rows, team);
  const auto& ranges = partition.ranges();
  struct alignas(64) Worker {
    ClassSplit<Key> split;
    KeyIndex<Key> index;
  };
  std::vector<Worker> workers(team.size());
  std::vector<PairCount> counts(ranges.size());
  team.run(std::ssize(ranges), [&](Count task, int worker) {
    const auto& range = ranges[task];
    if (range.tie || range.rows[kPositive] == 0 || range.rows[kNegative] == 0) {
      counts[task] = PairCount::of_tie(range.rows[kPositive], range.rows[kNegative]);
      return;
    }
    auto& [split, index] = workers[worker];
    for (const Side side : kSides) {
      split.of[side].size = range.rows[side];
      Key* const keys = split.of[side].keys.at_least(range.rows[side] + kPadding);
      partition.gather(range, side, keys, nullptr);
    }
    counts[task] = count_in_cache(split, index);
  });
  PairCount total;
  for (const PairCount& count : counts) total.append(count);
  return total;
}

/// The most rows of a class that counts as rare. Beyond the cache, an index of a whole class only
/// saves memory, so the class has to be rarer.
Count rare_class_limit(Count rows) {
  const Count in_cache = std::min<Count>(rows / 16, 400'000);
  return std::min(std::max(in_cache, rows / 100), kMostIndexedKeys / 2);
}

std::optional<Side> guess_rare_class(const ScoredRows& rows) {
  Count sampled = 0, positives = 0;
  sample_rows(rows.size(), std::min<Count>(rows.size() / 256, 4096), [&](Count begin, Count count) {
    std::uint64_t is_positive;
    if (!rows.labels.read(begin, count, &is_positive)) rows.refuse_bad_values();
    sampled += count;
    positives += std::popcount(is_positive);
  });
  const Count rarer = std::min(positives, sampled - positives);
  if (rarer * (rows.size() / sampled) > rare_class_limit(rows.size())) return std::nullopt;
  return rarer == positives ? kPositive : kNegative;
}

/// The padded keys of one class in any order, or nothing if that class is not rare after all.
template <class Key>
std::optional<Count> collect_rare_keys(const ScoredRows& rows, const Team& team, Side rare,
                                       Scratch<Key>& keys) {
  const Count limit = rare_class_limit(rows.size()) / 4 * 5;
  keys = Scratch<Key>(limit + kPadding);
  std::atomic<Count> found = 0;
  struct alignas(64) Worker : ClassSplit<Key> {};
  std::vector<Worker> workers(team.size());
  team.run_spans(rows.size(), kStreamedSpan, [&](Count begin, Count end, int worker) {
    if (found > limit) return;
    workers[worker].read(rows, begin, end, {&rare, 1});
    const auto& read = workers[worker].of[rare];
    const Count first = found.fetch_add(read.size);
    if (first + read.size <= limit) std::copy_n(read.keys.data(), read.size, &keys[first]);
  });
  return found <= limit ? std::optional(found.load()) : std::nullopt;
}

/// Indexes the rare class and streams every score past it: the other class is never copied.
template <class Key>
std::optional<PairCount> count_with_rare_class(const ScoredRows& rows, const Team& team,
                                               Side rare) {
  Scratch<Key> rare_keys;
  const std::optional<Count> found = collect_rare_keys(rows, team, rare, rare_keys);
  if (!found) return std::nullopt;
  const Count positives = rare == kPositive ? *found : rows.size() - *found;
  if (*found == 0) return PairCount{positives, rows.size() - positives};

  KeyIndex<Key> index;
  // A whole class lies less evenly than one range of it, so finer bins pay while they fit in cache.
  index.assign(rare_keys.data(), *found,
               *found <= kFinelyBinnedKeys ? 2 * kBinsPerKey : kBinsPerKey);
  std::vector<WideCount> sums(team.size());
  team.run_spans(rows.size(), kStreamedSpan, [&](Count begin, Count end, int worker) {
    alignas(64) Key keys[kBlockRows + kPadding];
    WideCount sum = 0;
    for (; begin < end; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, end - begin);
      if (!read_keys(rows.scores, begin, count, keys)) rows.refuse_bad_values();
      sum += index.twice_ranks(keys, count);
    }
    sums[worker] += sum;
  });
  // The rare rows were queries too, and the ranks of any n keys among themselves add up to this.
  WideCount twice_ranks = -(WideCount(*found) * *found);
  for (const WideCount sum : sums) twice_ranks += sum;
  return from_ranks(rare, positives, rows.size() - positives, twice_ranks);
}

}  // namespace

RocArea PairCount::area() const {
  const WideCount pairs = WideCount(positives) * negatives;
  if (pairs == 0) return {NAN, NAN};
  return {exact_share(twice_u, 2 * pairs), twice_u >= pairs ? exact_share(twice_u - pairs, pairs)
                                                            : -exact_share(pairs - twice_u, pairs)};
}

PairCount count_pairs(const ScoredRows& rows) {
  return with_key_type(rows.scores.type(), [&]<class Key>(Key) {
    if (rows.size() <= kSingleRangeRows) {
      ClassSplit<Key> split;
      KeyIndex<Key> index;
      split.read(rows, 0, rows.size());
      return count_in_cache(split, index);
    }
    const Team team(rows.size(), kSingleRangeRows);
    if (const std::optional<Side> rare = guess_rare_class(rows)) {
      if (const auto count = count_with_rare_class<Key>(rows, team, *rare)) return *count;
    }
    return count_by_range<Key>(rows, team);
  });
}

}  // namespace metricore
