#include "metricore/metrics/thresholds/sweep.hpp"

#include <cmath>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/metrics/thresholds/score_ranges.hpp"
#include "metricore/metrics/thresholds/tally.hpp"
#include "metricore/primitives/key_sorter.hpp"

namespace metricore {
namespace {

// Sorting costs enough per row for a second thread to pay as soon as there is a second range.
constexpr Count kRowsPerWorker = kSingleRangeRows / 2;

/// Sorts ranges, one after the other, in memory of its own.
template <class Key>
class alignas(64) RangeSorter {
 public:
  using Range = typename ScoreRanges<Key>::Range;

  /// A range that is one tie becomes two weighted rows, one for each class.
  static Count sorted_size(const Range& range) { return range.is_tie() ? 2 : range.size(); }

  /// Valid until the next call.
  SortedRows<Key> sort(const ScoreRanges<Key>& score_ranges, const Range& range) {
    if (const auto tallied = tally_.list(score_ranges, range)) return *tallied;
    const Count size = sorted_size(range);
    const bool has_weights = range.is_tie() || score_ranges.is_weighted();
    Key* const keys = keys_.at_least(size + kPadding);
    std::uint8_t* __restrict const is_positive = is_positive_.at_least(size + kPadding);
    double* const sorted_weights = has_weights ? sorted_weights_.at_least(size) : nullptr;
    if (range.is_tie()) {
      for (const Side side : kSides) {
        keys[side] = range.interval.lowest;
        is_positive[side] = side;
        sorted_weights[side] = score_ranges.total(range, side);
      }
      return {keys, is_positive, sorted_weights, nullptr, size};
    }

    const auto negatives = static_cast<Slot>(range.rows[kNegative]);
    double* const weights = has_weights ? weights_.at_least(size) : nullptr;
    score_ranges.gather(range, kNegative, keys, weights);
    score_ranges.gather(range, kPositive, keys + negatives,
                        weights ? weights + negatives : nullptr);
    const auto [sorted_keys, rows] = sorter_.sort(keys, size);
    for (Count slot = 0; slot < size; ++slot) is_positive[slot] = rows[slot] >= negatives;
    if (has_weights) {
      for (Count slot = 0; slot < size; ++slot) sorted_weights[slot] = weights[rows[slot]];
    }
    return {sorted_keys, is_positive, sorted_weights, nullptr, size};
  }

 private:
  TallyTable<Key> tally_;
  KeySorter<Key> sorter_;
  Scratch<Key> keys_;
  Scratch<std::uint8_t> is_positive_;
  Scratch<double> weights_, sorted_weights_;
};

/// Calls `visit(points)` on each block, and returns the last two points. Sums run within a block,
/// then within the range: short sums keep the rounding small, and the counts never step back.
template <class Key, class Visit>
std::array<Point, 2> walk_rows(const SortedRows<Key>& rows, std::array<Point, 2> last,
                               Count points_before, const Visit& visit) {
  const PointKernelsFor<Key>& table = kernels<PointKernels>();
  const Flagged start = last[1].flagged;
  PointBlock block;
  Flagged so_far;
  for (Count begin = 0; begin < rows.size; begin += kBlockRows) {
    const Count count = std::min(kBlockRows, rows.size - begin);
    const Count size = table.accumulate(rows, begin, count, start, &so_far, block.points(0));
    if (size == 0) continue;
    block.set(-2, last[0]);
    block.set(-1, last[1]);
    visit(block.points(size, points_before));
    points_before += size;
    last = {block.get(size - 2), block.get(size - 1)};
  }
  return last;
}

Flagged operator+(Flagged a, Flagged b) { return {a.tp + b.tp, a.fp + b.fp}; }

template <class Key>
class SweepOnce final : public Sweep {
 public:
  explicit SweepOnce(const ScoredRows& rows)
      : pool_(rows.size(), kRowsPerWorker), score_ranges_(rows, pool_) {
    is_weighted_ = score_ranges_.is_weighted();
    has_negative_weights_ = score_ranges_.has_negative_weights();
    std::vector<Flagged> totals(score_ranges_.ranges().size());
    pool_.run_spans(std::ssize(totals), 8, [&](Count begin, Count end, int) {
      for (Count index = begin; index < end; ++index) {
        const auto& range = score_ranges_.ranges()[index];
        totals[index] = {score_ranges_.total(range, kPositive),
                         score_ranges_.total(range, kNegative)};
      }
    });
    set_starts(totals);
  }

  void walk(const Visitor& visit) const override {
    // The caller's sorter is on the stack: an aligned allocation would show in a short call.
    RangeSorter<Key> own;
    std::vector<RangeSorter<Key>> others(pool_.size() - 1);
    pool_.run(ranges(), [&](Count range, int worker) {
      RangeSorter<Key>& sorter = worker == 0 ? own : others[worker - 1];
      const Point start{0, starts_[range]};
      walk_rows(sorter.sort(score_ranges_, score_ranges_.ranges()[range]), {start, start}, 0,
                [&](const Points& points) { visit(range, points); });
    });
  }

 private:
  ThreadPool pool_;
  ScoreRanges<Key> score_ranges_;
};

template <class Key>
class KeptRows final : public KeptSweep {
 public:
  explicit KeptRows(const ScoredRows& rows) {
    const ThreadPool pool(rows.size(), kRowsPerWorker);
    const ScoreRanges<Key> score_ranges(rows, pool);
    score_type_ = rows.scores.type();
    is_weighted_ = score_ranges.is_weighted();
    has_negative_weights_ = score_ranges.has_negative_weights();
    const std::vector<Place> places = make_room(score_ranges);

    std::vector<RangeSorter<Key>> sorters(pool.size());
    std::vector<Summary> summaries(places.size());
    runs_.resize(places.size());
    pool.run(std::ssize(places), [&](Count range, int worker) {
      const SortedRows<Key> sorted =
          sorters[worker].sort(score_ranges, score_ranges.ranges()[range]);
      Summary& summary = summaries[range];
      summary.last = walk_rows(sorted, {}, 0, [&](const Points& p) { summary.points += p.size; });
      runs_[range] = keep(sorted, places[range]);
    });
    link(summaries);
  }

  void walk_range(Count range, const Visitor& visit) const override {
    walk_rows(runs_[range], lead_ins_[range], points_before_[range],
              [&](const Points& points) { visit(range, points); });
  }

  void walk(const Visitor& visit) const override {
    ThreadPool(keys_.size()).run(ranges(), [&](Count range, int) { walk_range(range, visit); });
  }

 private:
  struct Place {
    Count row = 0;
    Count weight = 0;
    Count tally = 0;
  };

  /// A range's points, counted from the origin as if no range came before.
  struct Summary {
    Count points = 0;
    std::array<Point, 2> last;
  };

  std::vector<Place> make_room(const ScoreRanges<Key>& score_ranges) {
    std::vector<Place> places;
    Place next;
    for (const auto& range : score_ranges.ranges()) {
      places.push_back(next);
      next.row += RangeSorter<Key>::sorted_size(range);
      if (is_weighted_ || range.is_tie()) next.weight += RangeSorter<Key>::sorted_size(range);
      if (range.is_dense) next.tally += std::min<Count>(range.size(), range.interval.width() + 1);
    }
    keys_ = Scratch<Key>(next.row + kPadding);
    is_positive_ = Scratch<std::uint8_t>(next.row + kPadding);
    weights_ = Scratch<double>(next.weight);
    tallies_ = Scratch<std::uint32_t>(next.tally + kPadding);
    return places;
  }

  SortedRows<Key> keep(const SortedRows<Key>& rows, Place place) {
    const auto copy = [&]<class T>(const T* values, const Scratch<T>& kept, Count first) {
      return values ? std::copy_n(values, rows.size, &kept[first]) - rows.size : nullptr;
    };
    return {copy(rows.keys, keys_, place.row), copy(rows.is_positive, is_positive_, place.row),
            copy(rows.weights, weights_, place.weight), copy(rows.tallies, tallies_, place.tally),
            rows.size};
  }

  void link(const std::vector<Summary>& summaries) {
    std::vector<Flagged> totals;
    lead_ins_.resize(1);
    points_before_.resize(1);
    for (const auto& [points, last] : summaries) {
      const Point before = lead_ins_.back()[1];
      const auto moved = [&](Point point) {
        return Point{point.key, before.flagged + point.flagged};
      };
      lead_ins_.push_back({points > 1 ? moved(last[0]) : before, moved(last[1])});
      totals.push_back(last[1].flagged);
      points_before_.push_back(points_before_.back() + points);
    }
    set_starts(totals);
  }

  Scratch<Key> keys_;
  Scratch<std::uint8_t> is_positive_;
  Scratch<double> weights_;
  Scratch<std::uint32_t> tallies_;
  std::vector<SortedRows<Key>> runs_;
};

}  // namespace

double unit_for(double amount) {
  return std::ldexp(1.0, -std::clamp(std::ilogb(amount), -1000, 1000));
}

void Sweep::set_starts(const std::vector<Flagged>& range_totals) {
  starts_.assign(1, Flagged{});
  for (const Flagged total : range_totals) starts_.push_back(starts_.back() + total);
  require_finite_weight(totals());
}

void require_finite_weight(Flagged totals) {
  if (std::isfinite(totals.tp + totals.fp)) return;
  fail("sample_weight adds up to more than float64 holds. Divide the weights by a constant.");
}

void WholeCurve::require_no_negative_weights(std::string_view purpose) const {
  if (!has_negative_weights) return;
  fail("sample_weight has negative values, with which the curve turns back and ", purpose,
       " has no meaning. Pass weights of zero or more.");
}

void evaluate(const Measure& measure, const Points& points, Flagged totals, double* values) {
  const double unit = unit_for(std::abs(totals.tp) + std::abs(totals.fp));
  kernels<MeasureKernels>().evaluate(measure, points, totals, unit, values);
}

std::unique_ptr<Sweep> sweep_once(const ScoredRows& rows) {
  return with_key_type(rows.scores.type(), [&]<class Key>(Key) -> std::unique_ptr<Sweep> {
    return std::make_unique<SweepOnce<Key>>(rows);
  });
}

std::unique_ptr<KeptSweep> KeptSweep::of(const ScoredRows& rows) {
  return with_key_type(rows.scores.type(), [&]<class Key>(Key) -> std::unique_ptr<KeptSweep> {
    return std::make_unique<KeptRows<Key>>(rows);
  });
}

}  // namespace metricore
