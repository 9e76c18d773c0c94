#include "metricore/metrics/thresholds/rare_class.hpp"

#include <atomic>
#include <bit>
#include <limits>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/filtered_ranges.hpp"

namespace metricore {
namespace {

constexpr Count kStreamedSpan = 32'768;
constexpr Count kRowsPerStream = 16'384;

/// When a class counts as rare. That depends on how quick the other way is.
struct Rarity {
  Count fewest_rows;  // With fewer, building a bitmap filter costs more than it saves.
  Count fewest_sampled;

  /// The most rows of a rare class. Beyond the cache, an index of a whole class only saves memory,
  /// so the class has to be rarer.
  Count limit(Count rows) const {
    const Count in_cache = std::min<Count>((rows - 2 * fewest_rows) / 16, 200'000);
    return std::min(std::max(in_cache, rows / 100), kMostIndexedKeys / 2);
  }
};

constexpr Rarity kForPairs{8192, 32}, kForSweeps{512, 64};

std::optional<Side> guess_rare_class(const ScoredRows& rows, Rarity rarity) {
  if (rows.size() < rarity.fewest_rows) return std::nullopt;
  const Count wanted = std::clamp<Count>(rows.size() / 256, rarity.fewest_sampled, 4096);
  Count sampled = 0, positives = 0;
  sample_rows(rows.size(), wanted, [&](Count begin, Count count) {
    std::uint64_t is_positive;
    if (!rows.labels.read(begin, count, &is_positive)) rows.fail_on_bad_values();
    sampled += count;
    positives += std::popcount(is_positive);
  });
  const Count rarer = std::min(positives, sampled - positives);
  if (rarer * (rows.size() / sampled) > rarity.limit(rows.size())) return std::nullopt;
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
                                       Rarity rarity, Scratch<Key>& keys) {
  const Count limit = rarity.limit(rows.size()) / 4 * 5;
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

/// Calls `visit(keys, count, spare, worker)` for spans of all rows. Both arrays may be overwritten.
template <class Key, class Visit>
void stream_past(const FilteredRanges<Key>& rare, const ScoredRows& rows, const ThreadPool& pool,
                 const Visit& visit) {
  struct alignas(64) Worker {
    Scratch<Key> keys, spare;
  };
  std::vector<Worker> workers(pool.size());
  // Enough for each filter to be queried many times while it is in cache.
  const Count span = std::min(rare.ranges() * 2 * kBlockRows, 4 * kStreamedSpan);
  pool.run_spans(rows.size(), span, [&](Count begin, Count end, int worker) {
    auto& [key_room, spare] = workers[worker];
    Key* const keys = key_room.at_least(span + kPadding);
    for (Count row = begin; row < end; row += kBlockRows) {
      const Count count = std::min(kBlockRows, end - row);
      if (!read_keys(rows.scores, row, count, keys + (row - begin))) rows.fail_on_bad_values();
    }
    visit(keys, end - begin, spare.at_least(span + kPadding), worker);
  });
}

/// A point before and after each tie that has a row of the rare class, and one at the end.
class CornerSweep final : public Sweep {
 public:
  /// Entry i of either array counts the rows whose rank among the rare keys is i / 2.
  CornerSweep(Side rare, std::span<const Slot> rare_rows, std::span<const Slot> all_rows)
      : tp_(kLead + std::ssize(all_rows) + kPadding), fp_(tp_.size()) {
    double* const of_rare = (rare == kPositive ? tp_ : fp_).data();
    double* const of_others = (rare == kPositive ? fp_ : tp_).data();
    for (Count origin = 0; origin < kLead; ++origin) tp_[origin] = fp_[origin] = 0;
    Count flagged = 0, flagged_rare = 0;
    for (std::size_t place = 0; place < all_rows.size(); ++place) {
      if (all_rows[place] < rare_rows[place]) fail_on_changed_input();
      flagged += all_rows[place], flagged_rare += rare_rows[place];
      of_rare[kLead + size_] = static_cast<double>(flagged_rare);
      of_others[kLead + size_] = static_cast<double>(flagged - flagged_rare);
      size_ += all_rows[place] > 0;
    }
    set_starts({{tp_[kLead + size_ - 1], fp_[kLead + size_ - 1]}});
  }

  void walk(const Visitor& visit) const override {
    for (Count first = 0; first < size_; first += kBlockRows) {
      visit(0, {nullptr, &tp_[kLead + first], &fp_[kLead + first],
                std::min(kBlockRows, size_ - first), first});
    }
  }

 private:
  static constexpr Count kLead = 2;

  Scratch<double> tp_, fp_;
  Count size_ = 0;
};

template <class Key>
std::unique_ptr<Sweep> sweep_past_rare(const ScoredRows& rows, Side rare) {
  const ThreadPool pool(rows.size(), kRowsPerStream);
  Scratch<Key> keys;
  const std::optional<Count> found = collect_rare_keys(rows, pool, rare, kForSweeps, keys);
  if (!found || *found == 0) return nullptr;
  const FilteredRanges<Key> filters(keys.data(), *found, BitmapFilter<Key>::Ties::merge, pool);
  const Count places = 2 * filters.size() + 1;
  const auto zeros = [places] {
    Scratch<Slot> counts(places);
    std::ranges::fill(counts, 0);
    return counts;
  };

  const Scratch<Slot> rare_rows = zeros();
  filters.count_ranks(keys.data(), *found, Scratch<Key>(*found + kPadding).data(),
                      rare_rows.data());
  // Each worker counts in a table of its own, which has to pay for itself.
  const ThreadPool counters(rows.size(), std::max(kRowsPerStream, 2 * places));
  std::vector<Scratch<Slot>> counts(counters.size());
  stream_past(filters, rows, counters, [&](Key* queries, Count count, Key* spare, int worker) {
    if (!counts[worker].data()) counts[worker] = zeros();
    filters.count_ranks(queries, count, spare, counts[worker].data());
  });
  std::erase_if(counts, [](const Scratch<Slot>& unused) { return !unused.data(); });
  counters.run_spans(places, kStreamedSpan, [&](Count begin, Count end, int) {
    for (const Scratch<Slot>& other : std::span(counts).subspan(1)) {
      std::transform(&other[begin], &other[0] + end, &counts[0][begin], &counts[0][begin],
                     std::plus());
    }
  });
  return std::make_unique<CornerSweep>(rare, rare_rows, counts[0]);
}

}  // namespace

template <class Key>
std::optional<PairCount> count_with_rare_class(const ScoredRows& rows, const ThreadPool& pool) {
  const std::optional<Side> rare = guess_rare_class(rows, kForPairs);
  Scratch<Key> keys;
  const std::optional<Count> found =
      rare ? collect_rare_keys(rows, pool, *rare, kForPairs, keys) : std::nullopt;
  if (!found) return std::nullopt;
  const Count positives = *rare == kPositive ? *found : rows.size() - *found;
  if (*found == 0) return PairCount{positives, rows.size() - positives};

  const FilteredRanges<Key> filters(keys.data(), *found, BitmapFilter<Key>::Ties::keep, pool);
  struct alignas(64) Sum {
    WideCount value = 0;
  };
  std::vector<Sum> sums(pool.size());
  stream_past(filters, rows, pool, [&](Key* queries, Count count, Key* spare, int worker) {
    sums[worker].value += filters.twice_ranks(queries, count, spare);
  });
  WideCount twice_ranks = 0;
  for (const Sum& sum : sums) twice_ranks += sum.value;
  // The rare rows are queries too, and twice the ranks of any n keys among themselves add up to n².
  twice_ranks -= WideCount(*found) * *found;
  return PairCount::from_ranks(*rare, positives, rows.size() - positives, twice_ranks);
}

template std::optional<PairCount> count_with_rare_class<std::int32_t>(const ScoredRows&,
                                                                      const ThreadPool&);
template std::optional<PairCount> count_with_rare_class<std::int64_t>(const ScoredRows&,
                                                                      const ThreadPool&);

std::unique_ptr<Sweep> sweep_corners(const ScoredRows& rows, bool needs_each_positive) {
  if (rows.weights || rows.size() > std::numeric_limits<Slot>::max()) return nullptr;
  const std::optional<Side> rare = guess_rare_class(rows, kForSweeps);
  if (!rare || (needs_each_positive && *rare != kPositive)) return nullptr;
  return with_key_type(rows.scores.type(),
                       [&]<class Key>(Key) { return sweep_past_rare<Key>(rows, *rare); });
}

}  // namespace metricore
