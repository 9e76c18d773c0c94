#include "metricore/thresholds/operating_points.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/runtime/simd_level.hpp"
#include "metricore/thresholds/score_keys.hpp"

namespace metricore {
namespace {

/// The first index in [0, count) for which `is_before` is false, or `count`.
template <class IsBefore>
Count bisect(Count count, const IsBefore& is_before) {
  Count low = 0;
  for (Count high = count; low < high;) {
    const Count middle = low + (high - low) / 2;
    is_before(middle) ? low = middle + 1 : high = middle;
  }
  return low;
}

/// For each of the rising, positive `levels`, the first place on the curve where
/// `tp * slope.tp + fp * slope.fp` reaches it.
std::vector<Flagged> find_crossings(const KeptSweep& sweep, Flagged slope,
                                    std::span<const double> levels) {
  std::vector<Flagged> places(levels.size(), sweep.totals());
  sweep.walk([&](Count, const Points& points) {
    const auto height = [&](Count i) { return points.tp[i] * slope.tp + points.fp[i] * slope.fp; };
    auto level = std::ranges::upper_bound(levels, height(-1));
    for (; level != levels.end() && *level <= height(points.size - 1); ++level) {
      const Count to = bisect(points.size, [&](Count i) { return height(i) < *level; });
      const double overshoot = (height(to) - *level) / (height(to) - height(to - 1));
      const auto between = [=](const double* counts) {
        return counts[to] - overshoot * (counts[to] - counts[to - 1]);
      };
      places[level - levels.begin()] = {between(points.tp), between(points.fp)};
    }
  });
  return places;
}

}  // namespace

Flagged flagged_at(const KeptSweep& sweep, const Number& threshold) {
  const auto is_flagged = [&](std::int64_t key) {
    return !is_less(score_of(key, sweep.score_type()), threshold);
  };
  const Count range =
      bisect(sweep.ranges(), [&](Count i) { return is_flagged(sweep.point_before(i + 1).key); });
  Flagged flagged = sweep.point_before(range).flagged;
  if (range == sweep.ranges()) return flagged;
  sweep.walk_range(range, [&](Count, const Points& points) {
    if (!is_flagged(points.keys[0])) return;
    const Count last = bisect(points.size, [&](Count i) { return is_flagged(points.keys[i]); }) - 1;
    flagged = {points.tp[last], points.fp[last]};
  });
  return flagged;
}

double measure_at(const Measure& measure, Flagged flagged, Flagged totals) {
  double tp[kPadding] = {flagged.tp}, fp[kPadding] = {flagged.fp}, value;
  evaluate(measure, {nullptr, tp, fp, 1}, totals, &value);
  return value;
}

std::optional<BestPoint> find_best(const Sweep& sweep, const Measure& goal,
                                   const std::optional<Constraint>& constraint) {
  using Best = std::optional<BestPoint>;
  const double sign = goal.kind == Measure::cost ? -1 : 1;
  const auto consider = [sign](Best& best, const Best& other) {
    if (other && (!best || sign * other->value > sign * best->value)) best = other;
  };
  const Constraint limits = constraint.value_or(Constraint{goal});
  const auto best_in = [&](const Points& points) -> Best {
    double values[kBlockRows + kPadding], limited[kBlockRows + kPadding];
    evaluate(goal, points, sweep.totals(), values);
    if (constraint) evaluate(limits.measure, points, sweep.totals(), limited);
    const Count point = kernels<MeasureKernels>().find_best(
        values, sign, constraint ? limited : values, limits.low, limits.high, points.size);
    if (point < 0) return std::nullopt;
    const auto key = points.keys ? std::optional(points.keys[point]) : std::nullopt;
    return BestPoint{values[point], key, {points.tp[point], points.fp[point]}};
  };

  Best best;
  const auto visit = [&](Best& state, const Points& points) { consider(state, best_in(points)); };
  for (const Best& in_range : sweep.fold<Best>(visit)) consider(best, in_range);
  double nothing[kPadding] = {};
  visit(best, {nullptr, nothing, nothing, 1});
  return best;
}

double ks_statistic(const Sweep& sweep) {
  const auto best = sweep.has_both_classes() ? find_best(sweep, {Measure::ks}) : std::nullopt;
  return best ? best->value : NAN;
}

double ks_statistic(const ScoredRows& rows) {
  // Only a kept sweep ends on its weighted totals to the last bit, as a gap of exactly 1 needs.
  return rows.weights ? ks_statistic(*KeptSweep::of(rows)) : ks_statistic(*sweep_once(rows));
}

double equal_error_rate(const KeptSweep& sweep) {
  sweep.require_no_negative_weights("the equal error rate");
  if (!sweep.has_both_classes()) return NAN;
  // Where tp / positives + fp / negatives is 1, with the fractions multiplied out.
  const auto [positives, negatives] = sweep.totals();
  const double tp_unit = unit_for(positives), fp_unit = unit_for(negatives);
  const Flagged slope{negatives * fp_unit * tp_unit, positives * tp_unit * fp_unit};
  const double level = positives * slope.tp;
  return find_crossings(sweep, slope, {&level, 1})[0].fp / negatives;
}

std::vector<Flagged> flagged_by_parts(const KeptSweep& sweep, Count parts) {
  sweep.require_no_negative_weights("a lift table");
  const double total = sweep.totals().tp + sweep.totals().fp, unit = unit_for(total);
  std::vector<double> cuts;
  for (Count part = 1; part < parts; ++part) cuts.push_back(total * unit * part / parts);
  std::vector<Flagged> flagged = find_crossings(sweep, {unit, unit}, cuts);
  flagged.push_back(sweep.totals());
  return flagged;
}

}  // namespace metricore
