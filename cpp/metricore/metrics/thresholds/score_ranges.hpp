#pragma once

// One parallel pass brings the rows into ranges of scores that each fit in cache.
//
// The input is cut into morsels of a fixed size. Each is scattered, by class and then by range,
// into its own stretch of one array, so that threads share nothing and the layout does not depend
// on their number. A range is then one segment of every partition, a partition being one class of
// one morsel. A range that comes out too large is scattered again, in place, unless it is a single
// tie.

#include <array>
#include <optional>
#include <vector>

#include "metricore/metrics/thresholds/range_partitioner.hpp"
#include "metricore/metrics/thresholds/scored_rows.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore {

/// Up to this many rows are one range.
inline constexpr Count kSingleRangeRows = 16'384;

/// About `wanted` ranges of equal size, from a sample of the scores.
template <class Key>
RangeMap<Key> map_input(const ScoredRows& rows, Count wanted);

template <class Key>
class ScoreRanges {
 public:
  struct Range {
    std::array<Count, 2> rows{};  // By Side.
    KeyInterval<Key> interval;    // If this is one key, the range may be too large to gather.
    bool is_dense = false;        // Whether it is worth a Tally.
    const Slot* borders = nullptr;
    Count partition_stride = 0;

    Count size() const { return rows[kNegative] + rows[kPositive]; }
    bool is_tie() const { return interval.is_one_key(); }
  };

  /// The ranges depend on the scores and on `fewest_rows_per_range`, and not on the number of
  /// threads.
  ScoreRanges(const ScoredRows& rows, const ThreadPool& pool, Count fewest_rows_per_range = 4096);

  /// From the highest scores down. None is empty.
  const std::vector<Range>& ranges() const { return ranges_; }

  bool is_weighted() const { return is_weighted_; }
  bool has_negative_weights() const { return has_negative_weights_; }

  /// Calls `visit(keys, weights, count)` for the pieces of one class, in the order of the input.
  template <class Visit>
  void for_each_segment(const Range& range, Side side, const Visit& visit) const {
    for (Count partition = side; partition < partitions_; partition += 2) {
      const Segment part = segment_with_read_ahead(range, partition);
      visit(part.rows.keys, part.rows.weights, part.size);
    }
  }

  /// Copies those pieces. `weights` is unused without weights.
  void gather(const Range& range, Side side, Key* keys, double* weights) const;

  /// The sum of the weights of one class, or else its number of rows.
  double total(const Range& range, Side side) const;

 private:
  using Rows = typename RangeMap<Key>::Rows;

  struct Segment {
    Rows rows;
    Count size;
  };

  Rows morsel_start(Count morsel) const;
  Segment segment(const Range& range, Count partition) const;
  Segment segment_with_read_ahead(const Range& range, Count partition) const;
  Slot* new_border_table(Count ranges);
  void scatter_input(const ScoredRows& rows, const ThreadPool& pool);
  void add_ranges(const Slot* border_table, const RangePartitioner<Key>* partitioner,
                  const ThreadPool& pool);
  void add_oversized(Range range, const ThreadPool& pool);

  bool is_weighted_;
  bool has_negative_weights_ = false;
  Count rows_per_range_, morsel_rows_, partitions_;
  Scratch<Key> keys_;
  Scratch<double> weights_;
  std::vector<Scratch<Slot>> border_tables_;
  std::vector<Range> ranges_;
};

}  // namespace metricore
