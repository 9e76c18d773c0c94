#include "metricore/metrics/thresholds/rare_class.hpp"

#include <atomic>
#include <cmath>

#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/bitmap_filter.hpp"
#include "metricore/primitives/split_tree.hpp"

namespace metricore {
namespace {

// With fewer rows, building a bitmap filter costs more than it saves.
constexpr Count kFewestFilteredRows = 8192;
constexpr Count kStreamedSpan = 32'768;
constexpr Count kMostKeysPerFilter = 32'768;
constexpr Count kFewestSampledPerFilter = 32;
// Beyond this, one more cut costs less than the queries that would hit a filter's taken bins.
constexpr double kMostCrowding = 2.5;

/// The most rows of a class that counts as rare. Beyond the cache, an index of a whole class only
/// saves memory, so the class has to be rarer.
Count rare_class_limit(Count rows) {
  const Count in_cache = std::min<Count>((rows - 2 * kFewestFilteredRows) / 16, 400'000);
  return std::min(std::max(in_cache, rows / 100), kMostIndexedKeys / 2);
}

std::optional<Side> guess_rare_class(const ScoredRows& rows) {
  if (rows.size() < kFewestFilteredRows) return std::nullopt;
  Count sampled = 0, positives = 0;
  sample_rows(rows.size(), std::min<Count>(rows.size() / 256, 4096), [&](Count begin, Count count) {
    std::uint64_t is_positive;
    if (!rows.labels.read(begin, count, &is_positive)) rows.fail_on_bad_values();
    sampled += count;
    positives += std::popcount(is_positive);
  });
  const Count rarer = std::min(positives, sampled - positives);
  if (rarer * (rows.size() / sampled) > rare_class_limit(rows.size())) return std::nullopt;
  return rarer == positives ? kPositive : kNegative;
}

/// Writes the numbers of the rows of one class in a block, and returns how many there are.
Count list_rows(const ScoredRows& rows, Side side, Count begin, Count count, Count* listed) {
  std::uint64_t is_positive[kBlockRows / 64];
  if (!rows.labels.read(begin, count, is_positive)) rows.fail_on_bad_values();
  Count* end = listed;
  for (Count first = 0; first < count; first += 64) {
    std::uint64_t bits = side == kPositive ? is_positive[first / 64] : ~is_positive[first / 64];
    if (count - first < 64) bits &= (std::uint64_t{1} << (count - first)) - 1;
    // Most words have zero or one such row, and a branch between those cases would be mispredicted.
    do {
      *end = begin + first + std::countr_zero(bits);
      end += bits != 0;
      bits &= bits - 1;
    } while (bits != 0);
  }
  return end - listed;
}

/// The padded keys of one class in any order, or nothing if that class is not rare after all.
template <class Key>
std::optional<Count> collect_rare_keys(const ScoredRows& rows, const ThreadPool& pool, Side rare,
                                       Scratch<Key>& keys) {
  const Count limit = rare_class_limit(rows.size()) / 4 * 5;
  keys = Scratch<Key>(limit + kPadding);
  std::atomic<Count> found = 0;
  pool.run_spans(rows.size(), kStreamedSpan, [&](Count begin, Count end, int) {
    Count listed[2 * kBlockRows], size = 0;
    for (; begin < end && found <= limit; begin += kBlockRows) {
      size += list_rows(rows, rare, begin, std::min(kBlockRows, end - begin), listed + size);
      while (size >= kBlockRows || (size > 0 && begin + kBlockRows >= end)) {
        const Count count = std::min(size, kBlockRows);
        size -= count;
        Key picked[kBlockRows + kPadding];
        if (!pick_keys(rows.scores, {listed + size, listed + size + count}, picked)) {
          rows.fail_on_bad_values();
        }
        const Count first = found.fetch_add(count);
        if (first + count <= limit) std::copy_n(picked, count, &keys[first]);
      }
    }
  });
  return found <= limit ? std::optional(found.load()) : std::nullopt;
}

/// How many times closer together a key finds its neighbours than if all were spread evenly.
template <class Key>
double crowding(std::span<const Key> sorted) {
  constexpr int kSlices = 8;
  const auto border = [&](int slice) { return sorted[(sorted.size() - 1) * slice / kSlices]; };
  const auto length = [&](int from, int to) {
    return 1 + static_cast<double>(KeyInterval<Key>{border(from), border(to)}.width());
  };
  if (border(0) == border(kSlices)) return INFINITY;
  double sum = 0;
  for (int slice = 0; slice < kSlices; ++slice) sum += 1 / length(slice, slice + 1);
  return sum * length(0, kSlices) / (kSlices * kSlices);
}

/// Ranges in which the keys lie evenly enough for the equal bins of a filter.
template <class Key>
SplitTree<Key> even_ranges(const Key* keys, Count count) {
  const Count step = std::max<Count>(1, std::min(count / 512, kMostKeysPerFilter / 64));
  std::vector<Key> sample(count / step + kPadding);
  for (Count index = 0; index < count / step; ++index) sample[index] = keys[index * step];
  return {std::span(sample).first(count / step), KeyInterval<Key>::all(),
          [=](auto part, KeyInterval<Key>) {
            if (std::ssize(part) * step > kMostKeysPerFilter) return false;
            return std::ssize(part) < kFewestSampledPerFilter || crowding(part) <= kMostCrowding;
          }};
}

/// The keys of the rare class, with a filter for each range of them.
template <class Key>
class RareKeys {
 public:
  RareKeys(Scratch<Key> keys, Count count, const ThreadPool& pool)
      : tree_(even_ranges(keys.data(), count)), filters_(tree_.ranges()), before_(1, 0) {
    const Scratch<Key> spare(count + kPadding), scattered(count + kPadding);
    tree_.scatter(keys.data(), count, spare.data(), [&](Count range, const Key* part, Count size) {
      std::copy_n(part, size, &scattered[before_[range]]);
      before_.push_back(before_[range] + size);
    });
    pool.run(tree_.ranges(), [&](Count range, int) {
      if (size(range) == 0 || tree_.interval(range).is_one_key()) return;
      filters_[range].emplace(&scattered[before_[range]], size(range));
    });
  }

  Count ranges() const { return tree_.ranges(); }

  /// As `KeyIndex::twice_ranks`. Overwrites both arrays.
  WideCount twice_ranks(Key* queries, Count count, Key* spare) const {
    WideCount total = 0;
    tree_.scatter(queries, count, spare, [&](Count range, const Key* part, Count asked) {
      total += WideCount(2 * before_[range]) * asked;
      total += filters_[range] ? filters_[range]->twice_ranks(part, asked) : size(range) * asked;
    });
    return total;
  }

 private:
  Count size(Count range) const { return before_[range + 1] - before_[range]; }

  SplitTree<Key> tree_;
  std::vector<std::optional<BitmapFilter<Key>>> filters_;  // None for one tie, or for no keys.
  std::vector<Count> before_;
};

template <class Key>
WideCount twice_ranks_of_all(const ScoredRows& rows, const ThreadPool& pool,
                             const RareKeys<Key>& rare) {
  struct alignas(64) Worker {
    Scratch<Key> keys, spare;
    WideCount sum = 0;
  };
  std::vector<Worker> workers(pool.size());
  // Enough for each filter to be queried many times while it is in cache.
  const Count span = std::min(rare.ranges() * 2 * kBlockRows, 4 * kStreamedSpan);
  pool.run_spans(rows.size(), span, [&](Count begin, Count end, int worker) {
    auto& [key_room, spare, sum] = workers[worker];
    Key* const keys = key_room.at_least(span + kPadding);
    for (Count row = begin; row < end; row += kBlockRows) {
      const Count count = std::min(kBlockRows, end - row);
      if (!read_keys(rows.scores, row, count, keys + (row - begin))) rows.fail_on_bad_values();
    }
    sum += rare.twice_ranks(keys, end - begin, spare.at_least(span + kPadding));
  });
  WideCount total = 0;
  for (const Worker& worker : workers) total += worker.sum;
  return total;
}

}  // namespace

template <class Key>
std::optional<PairCount> count_with_rare_class(const ScoredRows& rows, const ThreadPool& pool) {
  const std::optional<Side> rare = guess_rare_class(rows);
  Scratch<Key> keys;
  const std::optional<Count> found =
      rare ? collect_rare_keys(rows, pool, *rare, keys) : std::nullopt;
  if (!found) return std::nullopt;
  const Count positives = *rare == kPositive ? *found : rows.size() - *found;
  if (*found == 0) return PairCount{positives, rows.size() - positives};

  const RareKeys<Key> rare_keys(std::move(keys), *found, pool);
  // The rare rows are queries too, and twice the ranks of any n keys among themselves add up to n².
  const WideCount twice_ranks =
      twice_ranks_of_all(rows, pool, rare_keys) - WideCount(*found) * *found;
  return PairCount::from_ranks(*rare, positives, rows.size() - positives, twice_ranks);
}

template std::optional<PairCount> count_with_rare_class<std::int32_t>(const ScoredRows&,
                                                                      const ThreadPool&);
template std::optional<PairCount> count_with_rare_class<std::int64_t>(const ScoredRows&,
                                                                      const ThreadPool&);

}  // namespace metricore
