#include "metricore/engine/range_sums.hpp"

#include <algorithm>

namespace metricore {
namespace {

/// The totals are summed in another order than a range's points, so weights may miss them by a few
/// last bits. This says whether the points must then be moved onto the totals. KS does not need
/// that: it changes only in its last bits, and `combine_ranges` caps it at 1.
bool needs_exact_end(const WholeCurve& whole, SweepFormulas formulas) {
  return whole.is_weighted && std::ranges::any_of(formulas, [](const SweepFormula& formula) {
           return formula.picks_a_point() && !formula.is_ks();
         });
}

/// Turns one class's counts within a range into counts along the whole curve.
class ClassOffset {
 public:
  explicit ClassOffset(double start) : start_(start) {}

  /// If the range's `own` weight completes the class, its last count becomes exactly `total`.
  void end_on(double total, double own, bool only_rises) {
    constexpr double kRounding = 1e-12;
    if (std::abs(start_ + own - total) > kRounding * (std::abs(start_) + std::abs(own))) return;
    own_ = own, total_ = total;
    if (only_rises) ceiling_ = total;
  }

  double operator()(double count) const {
    return count == own_ ? total_ : std::min(start_ + count, ceiling_);
  }

  void move(const double* counts, Count size, double* moved) const {
    if (std::isnan(own_)) {
      std::transform(counts, counts + size, moved,
                     [start = start_](double n) { return start + n; });
    } else {
      std::transform(counts, counts + size, moved, *this);
    }
  }

 private:
  double start_, own_ = NAN, total_ = NAN, ceiling_ = INFINITY;
};

/// A segment of a longer sweep: `totals()` are those of the whole, and so are the points' counts.
class SweepSegment final : public Sweep {
 public:
  /// Without `rows`, it has the one point of a tie. `own` is what the rows or the tie hold.
  SweepSegment(const WholeCurve& whole, Flagged start, Flagged own, const Sweep* rows,
               bool ends_exactly)
      : tp_(start.tp), fp_(start.fp), own_(own), rows_(rows) {
    std::vector<Flagged> range_totals(std::max<Count>(rows ? rows->ranges() : 1, 1));
    range_totals.back() = whole.totals;
    set_starts(range_totals);
    is_weighted_ = whole.is_weighted;
    has_negative_weights_ = whole.has_negative_weights;
    is_moved_ = ends_exactly || start.tp != 0 || start.fp != 0;
    if (!ends_exactly) return;
    tp_.end_on(whole.totals.tp, own.tp, !has_negative_weights_);
    fp_.end_on(whole.totals.fp, own.fp, !has_negative_weights_);
  }

  void walk(const Visitor& visit) const override {
    if (!rows_) {
      PointBlock block{};
      block.set(-1, {0, {tp_(0), fp_(0)}});
      block.set(0, {0, {tp_(own_.tp), fp_(own_.fp)}});
      return visit(0, block.points(1));
    }
    if (!is_moved_) return rows_->walk(visit);
    rows_->walk([&](Count range, const Points& points) {
      PointBlock block;
      Points moved = block.points(points.size);
      moved.keys = points.keys;
      tp_.move(points.tp - 1, points.size + 1, moved.tp - 1);
      fp_.move(points.fp - 1, points.size + 1, moved.fp - 1);
      visit(range, moved);
    });
  }

 private:
  ClassOffset tp_, fp_;
  Flagged own_;
  const Sweep* rows_;
  bool is_moved_;
};

double combine_formula(std::span<const RangeSums> ranges, const WholeCurve& whole,
                       const SweepFormula& formula, std::size_t index) {
  formula.check_weights(whole);
  if (formula.is_partial_area()) {
    // What each range takes from a perfect score. These are multiples of 2^-53, and add up exactly.
    CompensatedSum missed;
    for (const RangeSums& range : ranges) missed.add(1 - range[index].finish(formula, whole));
    return 1 - missed.value();
  }
  FormulaSums all;
  for (const RangeSums& range : ranges) all.append(formula, range[index]);
  const double value = all.finish(formula, whole);
  return formula.is_ks() && !whole.has_negative_weights && value > 1 ? 1 : value;
}

}  // namespace

RangeSums sweep_range(const ScoredRows& rows, Flagged start, const WholeCurve& whole,
                      SweepFormulas formulas) {
  if (!whole.is_weighted && std::ranges::all_of(formulas, &SweepFormula::is_whole_area)) {
    FormulaSums sums;
    sums.roc.add(count_pairs(rows), start);
    return RangeSums(formulas.size(), sums);
  }
  const bool ends_exactly = needs_exact_end(whole, formulas);
  const std::unique_ptr<Sweep> sweep =
      ends_exactly ? KeptSweep::of(rows) : sweep_for(rows, formulas);
  return sum_formulas(SweepSegment(whole, start, sweep->totals(), sweep.get(), ends_exactly),
                      formulas);
}

RangeSums sweep_tie(Flagged tie, Flagged start, const WholeCurve& whole, SweepFormulas formulas) {
  return sum_formulas(SweepSegment(whole, start, tie, nullptr, needs_exact_end(whole, formulas)),
                      formulas);
}

std::vector<double> combine_ranges(std::span<const RangeSums> ranges, const WholeCurve& whole,
                                   SweepFormulas formulas) {
  std::vector<double> values(formulas.size(), NAN);
  if (ranges.empty()) return values;
  for (std::size_t index = 0; index < formulas.size(); ++index) {
    values[index] = combine_formula(ranges, whole, formulas[index], index);
  }
  return values;
}

}  // namespace metricore
