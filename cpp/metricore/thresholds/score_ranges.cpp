#include "metricore/thresholds/score_ranges.hpp"

#include <atomic>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/plain_sum.hpp"
#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/thresholds/score_keys.hpp"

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
    if (!read_keys(rows.scores, begin, count, keys)) rows.refuse_bad_values();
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
ScoreRanges<Key>::ScoreRanges(const ScoredRows& rows, const Team& team, Count fewest_rows_per_range)
    : is_weighted_(rows.weights.has_value()),
      rows_per_range_(choose_rows_per_range(rows.size(), fewest_rows_per_range)),
      morsel_rows_(choose_morsel_rows(rows.size())),
      piles_(2 * ceil_div(rows.size(), morsel_rows_)),
      keys_(rows.size() + kPadding) {
  if (is_weighted_) weights_ = Scratch<double>(rows.size() + kPadding);
  deal_input(rows, team);
  if (ranges_.empty()) refuse_zero_weights(*rows.weights);
}

template <class Key>
auto ScoreRanges<Key>::morsel_start(Count morsel) const -> Rows {
  const Count row = morsel * morsel_rows_;
  return {&keys_[row], is_weighted_ ? &weights_[row] : nullptr};
}

template <class Key>
auto ScoreRanges<Key>::segment(const Range& range, Count pile) const -> Segment {
  const Slot* const borders = range.borders + pile * range.pile_stride;
  const Rows start = morsel_start(pile / 2);
  return {{start.keys + borders[0], is_weighted_ ? start.weights + borders[0] : nullptr},
          borders[1] - borders[0]};
}

template <class Key>
auto ScoreRanges<Key>::segment_with_read_ahead(const Range& range, Count pile) const -> Segment {
  if (pile + 4 * kSegmentsAhead < piles_) {
    __builtin_prefetch(range.borders + (pile + 4 * kSegmentsAhead) * range.pile_stride);
  }
  if (pile + 2 * kSegmentsAhead < piles_) {
    const Segment ahead = segment(range, pile + 2 * kSegmentsAhead);
    prefetch(ahead.rows.keys, ahead.size);
    if (is_weighted_) prefetch(ahead.rows.weights, ahead.size);
  }
  return segment(range, pile);
}

template <class Key>
Slot* ScoreRanges<Key>::new_border_table(Count ranges) {
  return border_tables_.emplace_back(piles_ * (ranges + 1)).data();
}

template <class Key>
void ScoreRanges<Key>::deal_input(const ScoredRows& rows, const Team& team) {
  std::optional<RangeDealer<Key>> dealer;
  if (rows.size() > kSingleRangeRows) {
    const typename RangeDealer<Key>::Task task{rows.size(), rows_per_range_, is_weighted_,
                                               KeyInterval<Key>::all()};
    dealer.emplace(task, sample_keys<Key>(rows, task.sample_size()));
  }
  const Count ranges = dealer ? dealer->ranges() : 1;
  Slot* const table = new_border_table(ranges);

  struct alignas(64) Worker {
    ClassSplit<Key> split;
    typename RangeDealer<Key>::Room room;
  };
  std::vector<Worker> workers(team.size());
  team.run_spans(rows.size(), morsel_rows_, [&](Count begin, Count end, int worker) {
    auto& [split, room] = workers[worker];
    split.read(rows, begin, end);
    const Count morsel = begin / morsel_rows_;
    const Rows out = morsel_start(morsel);
    Slot first = 0;
    for (const Side side : kSides) {
      const auto& [keys, weights, size] = split.of[side];
      Slot* const borders = table + (2 * morsel + side) * (ranges + 1);
      if (dealer) {
        dealer->deal({keys.data(), weights.data()}, size, out, first, borders, room);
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
  add_ranges(table, dealer ? &*dealer : nullptr, team);
}

template <class Key>
void ScoreRanges<Key>::add_ranges(const Slot* border_table, const RangeDealer<Key>* dealer,
                                  const Team& team) {
  const Count count = dealer ? dealer->ranges() : 1;
  std::vector<Count> sizes(2 * count);
  for (Count pile = 0; pile < piles_; ++pile) {
    const Slot* const borders = border_table + pile * (count + 1);
    Count* const class_sizes = &sizes[pile % 2 * count];
    for (Count index = 0; index < count; ++index) {
      class_sizes[index] += borders[index + 1] - borders[index];
    }
  }
  for (Count index = 0; index < count; ++index) {
    const auto interval = dealer ? dealer->interval(index) : KeyInterval<Key>::all();
    Range range{
        {sizes[index], sizes[count + index]}, interval, false, border_table + index, count + 1};
    range.is_dense = !is_weighted_ && is_dense(range.interval, range.size());
    if (range.size() > kOversizeFactor * rows_per_range_ && !range.is_dense && !range.is_tie()) {
      add_oversized(range, team);
    } else if (range.size() > 0) {
      ranges_.push_back(range);
    }
  }
}

template <class Key>
void ScoreRanges<Key>::add_oversized(Range range, const Team& team) {
  const typename RangeDealer<Key>::Task task{range.size(), rows_per_range_, is_weighted_,
                                             range.interval};
  std::vector<Key> sample;
  Count pile = 0, rows_before_pile = 0;
  sample_rows(range.size(), task.sample_size(), [&](Count begin, Count count) {
    for (Count row = begin; row < begin + count; ++row) {
      while (row >= rows_before_pile + segment(range, pile).size) {
        rows_before_pile += segment(range, pile++).size;
      }
      sample.push_back(segment(range, pile).rows.keys[row - rows_before_pile]);
    }
  });

  const Count piles_per_task = ceil_div(piles_ * rows_per_range_, range.size());
  const auto for_all_segments = [&](const auto& visit) {
    team.run_spans(piles_, piles_per_task, [&](Count begin, Count end, int worker) {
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

  const RangeDealer<Key> dealer(task, std::move(sample));
  Slot* const table = new_border_table(dealer.ranges());
  struct alignas(64) Worker {
    Scratch<Key> keys;
    Scratch<double> weights;
    typename RangeDealer<Key>::Room room;
  };
  std::vector<Worker> workers(team.size());
  for_all_segments([&](Count each, Segment part, int worker) {
    auto& [keys, weights, room] = workers[worker];
    std::copy_n(part.rows.keys, part.size, keys.at_least(part.size + kPadding));
    if (is_weighted_) std::copy_n(part.rows.weights, part.size, weights.at_least(part.size));
    const Rows out = morsel_start(each / 2);
    dealer.deal({keys.data(), weights.data()}, part.size, out, part.rows.keys - out.keys,
                table + each * (dealer.ranges() + 1), room);
  });
  workers.clear();
  add_ranges(table, &dealer, team);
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
  for (Count pile = side; pile < piles_; pile += 2) {
    if (pile + 2 * kSegmentsAhead < piles_) {
      const Segment ahead = segment(range, pile + 2 * kSegmentsAhead);
      prefetch(ahead.rows.weights, ahead.size);
    }
    const Segment part = segment(range, pile);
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
