#pragma once

// One parallel pass brings the rows into ranges of scores that each fit in cache, with a bucket of
// pages for each class of each range. A range that comes out too large is scattered again, unless
// it is a single tie.

#include <array>
#include <list>
#include <vector>

#include "metricore/metrics/thresholds/scored_rows.hpp"
#include "metricore/primitives/paged_rows.hpp"
#include "metricore/primitives/range_map.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Up to this many rows are one range.
inline constexpr Count kSingleRangeRows = 16'384;

/// A table of two bytes for each of so many keys stays in the second-level cache.
inline constexpr Count kMostTalliedKeys = Count{1} << 18;

/// Ranges of up to about `rows_per_range` rows, from a sample. `read(begin, count, keys)` writes
/// the keys of a few rows to a padded array, and is called in the order of the rows.
template <class Key, class Read>
RangeMap<Key> map_rows(Count rows, Count rows_per_range, const Read& read) {
  using Map = RangeMap<Key>;
  const Count wanted =
      std::clamp(rows / rows_per_range, Map::kFewestWantedRanges, Map::kMostWantedRanges);
  std::vector<Key> sample;
  sample_rows(rows, std::max<Count>(256, wanted * Map::kSampledPerRange),
              [&](Count begin, Count count) {
                Key keys[2 * kPadding];
                read(begin, count, keys);
                sample.insert(sample.end(), keys, keys + count);
              });
  return {std::move(sample), wanted};
}

/// The same for scores.
template <class Key>
RangeMap<Key> map_input(const ScoredRows& rows, Count rows_per_range);

template <class Key>
class ScoreRanges {
 public:
  using Page = typename PagedRows<Key>::Rows;

  struct Range {
    std::array<Count, 2> rows{};  // By Side.
    KeyInterval<Key> interval;    // If this is one key, the range may be too large to gather.
    bool is_dense = false;        // Whether it is worth a Tally.
    const PagedRows<Key>* pages = nullptr;  // None where all rows are one range.
    Count first_bucket = 0;

    Count size() const { return rows[kNegative] + rows[kPositive]; }
    bool is_tie() const { return interval.is_one_key(); }
  };

  /// A sum of floats needs rows in the input's order, and ranges that do not depend on the threads.
  /// Integers do not, which lets the threads share the work more evenly.
  enum class Order { of_input, any };

  ScoreRanges(const ScoredRows& rows, const ThreadPool& pool, Order order = Order::of_input);

  /// From the highest scores down. None is empty.
  const std::vector<Range>& ranges() const { return ranges_; }

  bool is_weighted() const { return is_weighted_; }
  bool has_negative_weights() const { return has_negative_weights_; }

  /// Calls `visit(page)` for the rows of one class. Where the pages end depends on the threads.
  template <class Visit>
  void for_each_page(const Range& range, Side side, const Visit& visit) const {
    if (range.pages) return range.pages->for_each_page(range.first_bucket + side, visit);
    const auto& [keys, weights, size] = only_range_.of[side];
    visit(Page{keys.data(), weights.data(), size});
  }

  /// Copies those rows. `weights` is unused without weights.
  void gather(const Range& range, Side side, Key* keys, double* weights) const;

  /// The sum of the weights of one class, or else its number of rows.
  double total(const Range& range, Side side) const;

 private:
  void scatter_input(const ScoredRows& rows, const ThreadPool& pool, Order order);
  void add_ranges(const PagedRows<Key>& pages, const RangeMap<Key>& map, const ThreadPool& pool);
  void narrow_to_tie(Range& range) const;
  void add_oversized(const Range& range, const ThreadPool& pool);

  bool is_weighted_;
  bool has_negative_weights_ = false;
  Count rows_per_range_;
  ClassSplit<Key> only_range_;
  std::list<PagedRows<Key>> scatters_;
  std::vector<Range> ranges_;
};

}  // namespace metricore
