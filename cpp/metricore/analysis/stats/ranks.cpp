// Each morsel of the input is scattered into ranges of values, with its row numbers. A range is
// then gathered from all morsels and sorted in cache.

#include "metricore/analysis/stats/ranks.hpp"

#include <numeric>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/metrics/thresholds/score_ranges.hpp"
#include "metricore/primitives/key_sorter.hpp"
#include "metricore/primitives/range_map.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::stats {
namespace {

constexpr Count kMorselRows = 65'536;
constexpr Count kRowsPerRange = 16'384;

template <class Key>
class Ranking {
 public:
  explicit Ranking(const Column& values) : values_(values), pool_(values.size()) {}

  void write(double* ranks) {
    if (values_.size() <= kRowsPerRange) {
      Worker worker;
      read(0, values_.size(), worker);
      return rank(values_.size(), 0, worker, ranks);
    }
    std::vector<Worker> workers(pool_.size());
    scatter(workers);
    std::vector<Count> above(ranges_ + 1);
    for (Count morsel = 0; morsel < morsels(); ++morsel) {
      for (Count range = 0; range <= ranges_; ++range) above[range] += borders_of(morsel)[range];
    }
    pool_.run(ranges_, [&](Count range, int worker) {
      const Count count = above[range + 1] - above[range];
      if (count == 0) return;
      gather(range, count, workers[worker]);
      rank(count, above[range], workers[worker], ranks);
    });
  }

 private:
  struct alignas(64) Worker {
    Scratch<Key> keys;
    Scratch<double> rows;  // They are moved with the keys, in the place of weights.
    Scratch<Slot> tickets;
    KeySorter<Key> sorter;
  };

  Count morsels() const { return ceil_div(values_.size(), kMorselRows); }
  Slot* borders_of(Count morsel) const { return &borders_[morsel * (ranges_ + 1)]; }

  void read(Count begin, Count end, Worker& worker) const {
    Key* const keys = worker.keys.at_least(end - begin + kPadding);
    for (Count row = begin; row < end; row += kBlockRows) {
      if (read_keys(values_, row, std::min(kBlockRows, end - row), keys + (row - begin))) continue;
      require_finite(values_);
      fail_on_changed_input();
    }
    double* const rows = worker.rows.at_least(end - begin + kPadding);
    std::iota(rows, rows + (end - begin), static_cast<std::int32_t>(begin));
  }

  RangeMap<Key> map_values(Worker& worker) const {
    return map_rows<Key>(values_.size(), kRowsPerRange, [&](Count begin, Count count, Key* keys) {
      read(begin, begin + count, worker);
      std::copy_n(worker.keys.data(), count, keys);
    });
  }

  void scatter(std::vector<Worker>& workers) {
    const RangeMap<Key> map = map_values(workers[0]);
    ranges_ = map.ranges();
    borders_ = Scratch<Slot>(morsels() * (ranges_ + 1));
    keys_ = Scratch<Key>(values_.size() + kPadding);
    rows_ = Scratch<double>(values_.size() + kPadding);
    pool_.run_spans(values_.size(), kMorselRows, [&](Count begin, Count end, int index) {
      Worker& worker = workers[index];
      read(begin, end, worker);
      map.scatter({worker.keys.data(), worker.rows.data()}, end - begin,
                  {&keys_[begin], &rows_[begin]}, 0, borders_of(begin / kMorselRows),
                  worker.tickets);
    });
  }

  void gather(Count range, Count count, Worker& worker) const {
    Key* keys = worker.keys.at_least(count + kPadding);
    double* rows = worker.rows.at_least(count);
    for (Count morsel = 0; morsel < morsels(); ++morsel) {
      const Slot* const borders = borders_of(morsel) + range;
      const Count first = morsel * kMorselRows + borders[0], size = borders[1] - borders[0];
      keys = std::copy_n(&keys_[first], size, keys);
      rows = std::copy_n(&rows_[first], size, rows);
    }
  }

  /// Ranks the worker's `count` rows, which follow `above` others.
  static void rank(Count count, Count above, Worker& worker, double* ranks) {
    const auto [keys, origins] = worker.sorter.sort(worker.keys.data(), count);
    const double* const rows = worker.rows.data();
    for (Count first = 0, end = 0; first < count; first = end) {
      while (++end < count && keys[end] == keys[first]) {
      }
      const double middle = above + 0.5 * (first + end);
      for (Count slot = first; slot < end; ++slot) {
        ranks[static_cast<Count>(rows[origins[slot]])] = middle;
      }
    }
  }

  const Column& values_;
  ThreadPool pool_;
  Count ranges_ = 0;
  Scratch<Key> keys_;
  Scratch<double> rows_;
  Scratch<Slot> borders_;
};

}  // namespace

Scratch<double> mid_ranks(const Column& values) {
  if (values.size() > kMostRankedRows) {
    fail(values.name(), " has ", values.size(), " rows, and at most ", kMostRankedRows,
         " can be ranked. Pass a random sample of the rows.");
  }
  Scratch<double> ranks(values.size());
  if (values.size() == 0) return ranks;
  with_key_type(values.type(), [&]<class Key>(Key) { Ranking<Key>(values).write(ranks.data()); });
  return ranks;
}

}  // namespace metricore::stats
