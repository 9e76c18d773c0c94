#include "metricore/metrics/thresholds/score_ranges.hpp"

#include <atomic>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {
namespace {

// Small ranges are quick to order, but many ranges make short segments, which are slow to gather.
constexpr Count kUsualRanges = 384;
constexpr Count kUsualRowsPerRange = 32'768;
constexpr Count kMostRowsPerRange = Count{1} << 26;
constexpr Count kOversizeFactor = 8;

constexpr Count kSegmentsAhead = 4;

Count choose_rows_per_range(Count rows, Count fewest) {
  const Count usual = std::clamp(rows / kUsualRanges, fewest, kUsualRowsPerRange);
  return std::clamp(rows / RangeMap<std::int32_t>::kMostWantedRanges, usual, kMostRowsPerRange);
}

Count choose_morsel_rows(Count rows) {
  if (rows <= kSingleRangeRows) return rows;
  const Count wanted = std::min(rows / 8, std::max<Count>(65'536, rows / 512));
  return std::min(ceil_div(wanted, kBlockRows) * kBlockRows,
                  RangeMap<std::int32_t>::kMostKeysPerCall);
}

template <class T>
void prefetch(const T* values, Count count) {
  constexpr Count kLine = 64 / sizeof(T);
  for (Count row = 0; row < std::min(count + kLine - 1, 16 * kLine); row += kLine) {
    __builtin_prefetch(values + row);
  }
}

template <class Key>
std::vector<Key> sample_keys(const ScoredRows& rows, Count wanted) {
  std::vector<Key> sample;
  sample_rows(rows.size(), wanted, [&](Count begin, Count count) {
    Key keys[2 * kPadding];
    if (!read_keys(rows.scores, begin, count, keys)) rows.fail_on_bad_values();
    sample.insert(sample.end(), keys, keys + count);
  });
  return sample;
}

}  // namespace

template <class Key>
RangeMap<Key> map_input(const ScoredRows& rows, Count wanted) {
  std::vector<Key> sample =
      sample_keys<Key>(rows, std::max<Count>(256, wanted * RangeMap<Key>::kSampledPerRange));
  return {sample, wanted};
}

template RangeMap<std::int32_t> map_input(const ScoredRows&, Count);
template RangeMap<std::int64_t> map_input(const ScoredRows&, Count);

template <class Key>
ScoreRanges<Key>::ScoreRanges(const ScoredRows& rows, const ThreadPool& pool,
                              Count fewest_rows_per_range)
    : is_weighted_(rows.weights.has_value()),
      rows_per_range_(choose_rows_per_range(rows.size(), fewest_rows_per_range)),
      morsel_rows_(choose_morsel_rows(rows.size())),
      partitions_(2 * ceil_div(rows.size(), morsel_rows_)),
      keys_(rows.size() + kPadding) {
  if (is_weighted_) weights_ = Scratch<double>(rows.size() + kPadding);
  scatter_input(rows, pool);
  if (ranges_.empty()) fail_on_zero_weights(*rows.weights);
}

template <class Key>
auto ScoreRanges<Key>::morsel_start(Count morsel) const -> Rows {
  const Count row = morsel * morsel_rows_;
  return {&keys_[row], is_weighted_ ? &weights_[row] : nullptr};
}

template <class Key>
auto ScoreRanges<Key>::segment(const Range& range, Count partition) const -> Segment {
  const Slot* const borders = range.borders + partition * range.partition_stride;
  const Rows start = morsel_start(partition / 2);
  return {{start.keys + borders[0], is_weighted_ ? start.weights + borders[0] : nullptr},
          borders[1] - borders[0]};
}

template <class Key>
auto ScoreRanges<Key>::segment_with_read_ahead(const Range& range, Count partition) const
    -> Segment {
  if (partition + 4 * kSegmentsAhead < partitions_) {
    __builtin_prefetch(range.borders + (partition + 4 * kSegmentsAhead) * range.partition_stride);
  }
  if (partition + 2 * kSegmentsAhead < partitions_) {
    const Segment ahead = segment(range, partition + 2 * kSegmentsAhead);
    prefetch(ahead.rows.keys, ahead.size);
    if (is_weighted_) prefetch(ahead.rows.weights, ahead.size);
  }
  return segment(range, partition);
}

template <class Key>
Slot* ScoreRanges<Key>::new_border_table(Count ranges) {
  return border_tables_.emplace_back(partitions_ * (ranges + 1)).data();
}

template <class Key>
void ScoreRanges<Key>::scatter_input(const ScoredRows& rows, const ThreadPool& pool) {
  std::optional<RangePartitioner<Key>> partitioner;
  if (rows.size() > kSingleRangeRows) {
    const typename RangePartitioner<Key>::Task task{rows.size(), rows_per_range_, is_weighted_,
                                                    KeyInterval<Key>::all()};
    partitioner.emplace(task, sample_keys<Key>(rows, task.sample_size()));
  }
  const Count ranges = partitioner ? partitioner->ranges() : 1;
  Slot* const table = new_border_table(ranges);

  struct alignas(64) Worker {
    ClassSplit<Key> split;
    typename RangePartitioner<Key>::Room room;
  };
  std::vector<Worker> workers(pool.size());
  pool.run_spans(rows.size(), morsel_rows_, [&](Count begin, Count end, int worker) {
    auto& [split, room] = workers[worker];
    split.read(rows, begin, end);
    const Count morsel = begin / morsel_rows_;
    const Rows out = morsel_start(morsel);
    Slot first = 0;
    for (const Side side : kSides) {
      const auto& [keys, weights, size] = split.of[side];
      Slot* const borders = table + (2 * morsel + side) * (ranges + 1);
      if (partitioner) {
        partitioner->scatter({keys.data(), weights.data()}, size, out, first, borders, room);
      } else {
        std::copy_n(keys.data(), size, out.keys + first);
        if (is_weighted_) std::copy_n(weights.data(), size, out.weights + first);
        borders[0] = first, borders[1] = first + size;
      }
      first += size;
    }
  });
  for (const Worker& worker : workers) has_negative_weights_ |= worker.split.saw_negative_weight;
  workers.clear();
  add_ranges(table, partitioner ? &*partitioner : nullptr, pool);
}

template <class Key>
void ScoreRanges<Key>::add_ranges(const Slot* border_table,
                                  const RangePartitioner<Key>* partitioner,
                                  const ThreadPool& pool) {
  const Count count = partitioner ? partitioner->ranges() : 1;
  std::vector<Count> sizes(2 * count);
  for (Count partition = 0; partition < partitions_; ++partition) {
    const Slot* const borders = border_table + partition * (count + 1);
    Count* const class_sizes = &sizes[partition % 2 * count];
    for (Count index = 0; index < count; ++index) {
      class_sizes[index] += borders[index + 1] - borders[index];
    }
  }
  for (Count index = 0; index < count; ++index) {
    const auto interval = partitioner ? partitioner->interval(index) : KeyInterval<Key>::all();
    Range range{
        {sizes[index], sizes[count + index]}, interval, false, border_table + index, count + 1};
    range.is_dense = !is_weighted_ && is_dense(range.interval, range.size());
    if (range.size() > kOversizeFactor * rows_per_range_ && !range.is_dense && !range.is_tie()) {
      add_oversized(range, pool);
    } else if (range.size() > 0) {
      ranges_.push_back(range);
    }
  }
}

template <class Key>
void ScoreRanges<Key>::add_oversized(Range range, const ThreadPool& pool) {
  const typename RangePartitioner<Key>::Task task{range.size(), rows_per_range_, is_weighted_,
                                                  range.interval};
  std::vector<Key> sample;
  Count partition = 0, rows_before_partition = 0;
  sample_rows(range.size(), task.sample_size(), [&](Count begin, Count count) {
    for (Count row = begin; row < begin + count; ++row) {
      while (row >= rows_before_partition + segment(range, partition).size) {
        rows_before_partition += segment(range, partition++).size;
      }
      sample.push_back(segment(range, partition).rows.keys[row - rows_before_partition]);
    }
  });

  const Count partitions_per_task = ceil_div(partitions_ * rows_per_range_, range.size());
  const auto for_all_segments = [&](const auto& visit) {
    pool.run_spans(partitions_, partitions_per_task, [&](Count begin, Count end, int worker) {
      for (Count each = begin; each < end; ++each) visit(each, segment(range, each), worker);
    });
  };
  const auto is_one_tie = [&](const Key* keys, Count count) {
    if (count == 0) return true;
    const KeyExtent<Key> extent = bin_kernels<Key>().extent(keys, count);
    return extent.lowest == sample[0] && extent.highest == sample[0];
  };
  std::atomic<bool> is_tie = is_one_tie(sample.data(), std::ssize(sample));
  for_all_segments([&](Count, Segment part, int) {
    if (is_tie && !is_one_tie(part.rows.keys, part.size)) is_tie = false;
  });
  if (is_tie) {
    range.interval = {sample[0], sample[0]};
    return ranges_.push_back(range);
  }

  const RangePartitioner<Key> partitioner(task, std::move(sample));
  Slot* const table = new_border_table(partitioner.ranges());
  struct alignas(64) Worker {
    Scratch<Key> keys;
    Scratch<double> weights;
    typename RangePartitioner<Key>::Room room;
  };
  std::vector<Worker> workers(pool.size());
  for_all_segments([&](Count each, Segment part, int worker) {
    auto& [keys, weights, room] = workers[worker];
    std::copy_n(part.rows.keys, part.size, keys.at_least(part.size + kPadding));
    if (is_weighted_) std::copy_n(part.rows.weights, part.size, weights.at_least(part.size));
    const Rows out = morsel_start(each / 2);
    partitioner.scatter({keys.data(), weights.data()}, part.size, out, part.rows.keys - out.keys,
                        table + each * (partitioner.ranges() + 1), room);
  });
  workers.clear();
  add_ranges(table, &partitioner, pool);
}

template <class Key>
void ScoreRanges<Key>::gather(const Range& range, Side side, Key* keys, double* weights) const {
  for_each_segment(range, side, [&](const Key* some_keys, const double* some_weights, Count count) {
    keys = std::copy_n(some_keys, count, keys);
    if (is_weighted_) weights = std::copy_n(some_weights, count, weights);
  });
}

template <class Key>
double ScoreRanges<Key>::total(const Range& range, Side side) const {
  if (!is_weighted_) return static_cast<double>(range.rows[side]);
  CompensatedSum total;
  for (Count partition = side; partition < partitions_; partition += 2) {
    if (partition + 2 * kSegmentsAhead < partitions_) {
      const Segment ahead = segment(range, partition + 2 * kSegmentsAhead);
      prefetch(ahead.rows.weights, ahead.size);
    }
    const Segment part = segment(range, partition);
    for (Count begin = 0; begin < part.size; begin += kBlockRows) {
      const Count count = std::min(kBlockRows, part.size - begin);
      total.add(kernels<PlainSumKernels>().sum(part.rows.weights + begin, nullptr, count));
    }
  }
  return total.value();
}

template class ScoreRanges<std::int32_t>;
template class ScoreRanges<std::int64_t>;

}  // namespace metricore
