#include "metricore/metrics/thresholds/score_ranges.hpp"

#include <atomic>
#include <cmath>

#include "metricore/columns/checks.hpp"
#include "metricore/kernels/common/plain_sum.hpp"
#include "metricore/metrics/thresholds/block_scatter.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/primitives/bin_layout.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {
namespace {

constexpr Count kMostCachedRangeRows = 131'072;
constexpr Count kOversizeFactor = 8;
constexpr Count kShortSpan = 65'536;
// A longer one would keep Ctrl-C waiting.
constexpr Count kLongestSpan = Count{1} << 25;

/// Small ranges are quick to order, but each takes room in the cache while the rows are scattered.
/// The square root balances the two.
template <class Key>
Count choose_rows_per_range(Count rows) {
  const Count usual = std::min(static_cast<Count>(20 * std::sqrt(rows)), kMostCachedRangeRows);
  return std::max(usual, rows / RangeMap<Key>::kMostWantedRanges);
}

/// Whether `rows` rows are enough to pay for a TallyTable, and few enough for a byte to count them.
template <class Key>
bool is_dense(KeyInterval<Key> interval, Count rows) {
  if (sizeof(Key) != 4 || interval.width() >= kMostTalliedKeys) return false;
  const auto keys = static_cast<Count>(interval.width()) + 1;
  return keys <= 24 * rows && rows <= 128 * keys;
}

/// False if the first few keys differ already.
template <class Key>
bool may_be_one_tie(const PagedRows<Key>& pages, Count bucket) {
  const auto page = pages.first_page(bucket);
  const Count glance = std::min<Count>(page.size, 8);
  return glance > 0 && std::count(page.keys, page.keys + glance, page.keys[0]) == glance;
}

}  // namespace

template <class Key>
RangeMap<Key> map_input(const ScoredRows& rows, Count rows_per_range) {
  return map_rows<Key>(rows.size(), rows_per_range, [&](Count begin, Count count, Key* keys) {
    if (!read_keys(rows.scores, begin, count, keys)) rows.fail_on_bad_values();
  });
}

template RangeMap<std::int32_t> map_input(const ScoredRows&, Count);
template RangeMap<std::int64_t> map_input(const ScoredRows&, Count);

template <class Key>
ScoreRanges<Key>::ScoreRanges(const ScoredRows& rows, const ThreadPool& pool, Order order)
    : is_weighted_(rows.weights.has_value()) {
  if (rows.size() > kSingleRangeRows) {
    scatter_input(rows, pool, order);
  } else {
    only_range_.read(rows, 0, rows.size());
    has_negative_weights_ = only_range_.saw_negative_weight;
    const Range all{{only_range_.of[kNegative].size, only_range_.of[kPositive].size},
                    KeyInterval<Key>::all()};
    if (all.size() > 0) ranges_.push_back(all);
  }
  if (ranges_.empty()) fail_on_zero_weights(*rows.weights);
}

template <class Key>
void ScoreRanges<Key>::scatter_input(const ScoredRows& rows, const ThreadPool& pool, Order order) {
  rows_per_range_ = choose_rows_per_range<Key>(rows.size());
  const RangeMap<Key> map = map_input<Key>(rows, rows_per_range_);
  // To keep the order, each span has a writer of its own. Otherwise each thread has one.
  const bool keeps_order = order == Order::of_input;
  const Count span =
      keeps_order
          ? std::min(ceil_div(rows.size(), pool.size() > 1 ? 2 * pool.size() : 1), kLongestSpan)
          : std::min(rows.size() / 8, kShortSpan);
  const Count span_rows = ceil_div(span, kBlockRows) * kBlockRows;
  const Count writers = keeps_order ? ceil_div(rows.size(), span_rows) : pool.size();
  PagedRows<Key>& pages = scatters_.emplace_back(rows.size(), BlockScatter<Key>::buckets_for(map),
                                                 writers, is_weighted_);

  std::atomic<bool> saw_negative_weight = false;
  pool.run_spans(rows.size(), span_rows, [&](Count begin, Count end, int worker) {
    BlockScatter<Key> blocks(rows, map, pages, keeps_order ? begin / span_rows : worker);
    blocks.scatter(begin, end);
    if (blocks.saw_negative_weight()) saw_negative_weight = true;
  });
  has_negative_weights_ = saw_negative_weight;
  add_ranges(pages, map, pool);
}

template <class Key>
void ScoreRanges<Key>::add_ranges(const PagedRows<Key>& pages, const RangeMap<Key>& map,
                                  const ThreadPool& pool) {
  const std::vector<Count> sizes = pages.sizes();
  std::vector<Range> ranges;
  std::vector<Count> likely_ties;
  for (Count index = 0; index < map.ranges(); ++index) {
    Range range{{sizes[2 * index], sizes[2 * index + 1]}, {}, false, &pages, 2 * index};
    if (range.size() == 0) continue;
    range.interval = map.interval(index);
    const Side larger = range.rows[kPositive] > range.rows[kNegative] ? kPositive : kNegative;
    if (range.size() >= rows_per_range_ / 8 && !range.is_tie() &&
        may_be_one_tie(pages, range.first_bucket + larger)) {
      likely_ties.push_back(std::ssize(ranges));
    }
    ranges.push_back(range);
  }
  if (!likely_ties.empty()) {
    pool.run(std::ssize(likely_ties),
             [&](Count task, int) { narrow_to_tie(ranges[likely_ties[task]]); });
  }
  for (Range& range : ranges) {
    range.is_dense = !is_weighted_ && !range.is_tie() && is_dense(range.interval, range.size());
    if (range.size() > kOversizeFactor * rows_per_range_ && !range.is_dense && !range.is_tie()) {
      add_oversized(range, pool);
    } else {
      ranges_.push_back(range);
    }
  }
}

template <class Key>
void ScoreRanges<Key>::narrow_to_tie(Range& range) const {
  KeyInterval<Key> seen{range.interval.highest, range.interval.lowest};  // Empty.
  for (const Side side : kSides) {
    for (Count writer = 0; writer < range.pages->writers(); ++writer) {
      range.pages->for_each_page(range.first_bucket + side, writer, [&](const Page& page) {
        if (seen.lowest < seen.highest) return;
        const KeyExtent<Key> extent = bin_kernels<Key>().extent(page.keys, page.size);
        seen = {std::min(seen.lowest, extent.lowest), std::max(seen.highest, extent.highest)};
      });
    }
  }
  if (seen.is_one_key()) range.interval = seen;
}

template <class Key>
void ScoreRanges<Key>::add_oversized(const Range& range, const ThreadPool& pool) {
  const PagedRows<Key>& source = *range.pages;
  std::vector<Page> listed;
  for (const Side side : kSides) {
    for (Count writer = 0; writer < source.writers(); ++writer) {
      source.for_each_page(range.first_bucket + side, writer,
                           [&](Page page) { listed.push_back(page); });
    }
  }
  const Page* page = listed.data();
  Count rows_before = 0;
  const auto read = [&](Count begin, Count count, Key* keys) {
    for (Count row = begin; row < begin + count; ++row) {
      while (row >= rows_before + page->size) rows_before += page++->size;
      *keys++ = page->keys[row - rows_before];
    }
  };
  const RangeMap<Key> map = map_rows<Key>(range.size(), rows_per_range_, read);

  PagedRows<Key>& pages =
      scatters_.emplace_back(range.size(), 2 * map.ranges(), source.writers(), is_weighted_);
  pool.run(source.writers(), [&](Count writer, int) {
    for (const Side side : kSides) {
      std::uint64_t is_positive[kBlockRows / 64];
      std::ranges::fill(is_positive, side == kPositive ? ~std::uint64_t{0} : 0);
      source.for_each_page(range.first_bucket + side, writer, [&](const Page& rows) {
        Slot buckets[kBlockRows + kPadding];
        map.assign(rows.keys, is_positive, rows.size, buckets);
        pages.append(writer, rows, buckets);
      });
    }
  });
  add_ranges(pages, map, pool);
}

template <class Key>
void ScoreRanges<Key>::gather(const Range& range, Side side, Key* keys, double* weights) const {
  for_each_page(range, side, [&](const Page& page) {
    keys = std::copy_n(page.keys, page.size, keys);
    if (is_weighted_) weights = std::copy_n(page.weights, page.size, weights);
  });
}

template <class Key>
double ScoreRanges<Key>::total(const Range& range, Side side) const {
  if (!is_weighted_) return static_cast<double>(range.rows[side]);
  // In whole blocks, so that the ends of the pages leave no trace in the rounding.
  CompensatedSum total;
  double block[kBlockRows];
  Count filled = 0;
  const auto add_block = [&] {
    total.add(kernels<PlainSumKernels>().sum(block, nullptr, std::exchange(filled, 0)));
  };
  for_each_page(range, side, [&](const Page& page) {
    for (Count done = 0, count; done < page.size; done += count) {
      count = std::min(kBlockRows - filled, page.size - done);
      std::copy_n(page.weights + done, count, block + filled);
      if ((filled += count) == kBlockRows) add_block();
    }
  });
  if (filled > 0) add_block();
  return total.value();
}

template class ScoreRanges<std::int32_t>;
template class ScoreRanges<std::int64_t>;

}  // namespace metricore
