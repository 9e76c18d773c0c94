#include "metricore/streaming/range_sums.hpp"

namespace metricore {
namespace {

/// A stretch of a longer sweep: `totals()` are those of the whole, and so are the points' counts.
class Stretch final : public Sweep {
 public:
  /// Without `rows`, it has the one point of `tie`.
  Stretch(const WholeCurve& whole, Flagged start, const Sweep* rows, Flagged tie = {})
      : start_(start), tie_(tie), rows_(rows) {
    std::vector<Flagged> range_totals(rows ? rows->ranges() : 1);
    range_totals.back() = whole.totals;
    set_starts(range_totals);
    is_weighted_ = whole.is_weighted;
  }

  void walk(const Visitor& visit) const override {
    if (!rows_) {
      PointBlock block{};
      block.set(-1, {0, start_});
      block.set(0, {0, {start_.tp + tie_.tp, start_.fp + tie_.fp}});
      return visit(0, block.points(1));
    }
    if (start_.tp == 0 && start_.fp == 0) return rows_->walk(visit);
    rows_->walk([&](Count range, const Points& points) {
      PointBlock block;
      Points moved = block.points(points.size);
      moved.keys = points.keys;
      for (Count point = -1; point < points.size; ++point) {
        moved.tp[point] = start_.tp + points.tp[point];
        moved.fp[point] = start_.fp + points.fp[point];
      }
      visit(range, moved);
    });
  }

 private:
  Flagged start_, tie_;
  const Sweep* rows_;
};

bool needs_only_pairs(const WholeCurve& whole) {
  return !whole.is_weighted && !whole.wanted.average_precision && !whole.wanted.ks;
}

SweptRange sum_stretch(const Stretch& stretch, const WholeCurve& whole) {
  SweptRange range;
  if (!needs_only_pairs(whole)) range.sums.swept = SummarySums::of(stretch, whole.wanted);
  for (const double max_fpr : whole.max_fprs) {
    range.area_missed.push_back(1 - partial_roc_auc(stretch, max_fpr));
  }
  return range;
}

}  // namespace

SweptRange sweep_range(const ScoredRows& rows, Flagged start, const WholeCurve& whole) {
  SweptRange range;
  if (!needs_only_pairs(whole) || !whole.max_fprs.empty()) {
    range = sum_stretch({whole, start, sweep_once(rows).get()}, whole);
  }
  if (needs_only_pairs(whole) && whole.wanted.roc_area) range.sums.pairs = count_pairs(rows);
  return range;
}

SweptRange sweep_tie(Flagged tie, Flagged start, const WholeCurve& whole) {
  SweptRange range = sum_stretch({whole, start, nullptr, tie}, whole);
  if (needs_only_pairs(whole)) {
    range.sums.pairs = PairCount::of_tie(static_cast<Count>(tie.tp), static_cast<Count>(tie.fp));
  }
  return range;
}

ThresholdSummary combine_ranges(std::span<const RangeSums> ranges, const WholeCurve& whole) {
  RangeSums all;
  for (const RangeSums& range : ranges) {
    all.swept.add(range.swept);
    all.pairs.append(range.pairs);
  }
  if (needs_only_pairs(whole)) return {all.pairs.area()};
  return all.swept.finish(Stretch(whole, {}, nullptr), whole.wanted);
}

}  // namespace metricore
