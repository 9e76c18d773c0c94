#include "metricore/metrics/thresholds/operating_points.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/metrics/thresholds/score_keys.hpp"
#include "metricore/runtime/simd_level.hpp"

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

double height_at(const Points& points, Flagged slope, Count point) {
  return points.tp[point] * slope.tp + points.fp[point] * slope.fp;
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

std::optional<BestPoint> find_best(const Points& points, Flagged totals, const Measure& goal,
                                   const std::optional<Constraint>& constraint) {
  const Constraint limits = constraint.value_or(Constraint{goal});
  double values[kBlockRows + kPadding], limited[kBlockRows + kPadding];
  evaluate(goal, points, totals, values);
  if (constraint) evaluate(limits.measure, points, totals, limited);
  const double sign = is_better(goal, 1, 0) ? 1 : -1;
  const Count point = kernels<MeasureKernels>().find_best(
      values, sign, constraint ? limited : values, limits.low, limits.high, points.size);
  if (point < 0) return std::nullopt;
  const auto key = points.keys ? std::optional(points.keys[point]) : std::nullopt;
  return BestPoint{values[point], key, {points.tp[point], points.fp[point]}};
}

std::optional<BestPoint> find_best(const Sweep& sweep, const Measure& goal,
                                   const std::optional<Constraint>& constraint) {
  using Best = std::optional<BestPoint>;
  const auto consider = [&](Best& best, const Best& other) {
    if (other && (!best || is_better(goal, other->value, best->value))) best = other;
  };
  const auto visit = [&](Best& best, const Points& points) {
    consider(best, find_best(points, sweep.totals(), goal, constraint));
  };
  Best best;
  for (const Best& in_range : sweep.fold<Best>(visit)) consider(best, in_range);
  double nothing[kPadding] = {};
  visit(best, {nullptr, nothing, nothing, 1});
  return best;
}

std::optional<Flagged> find_crossing(const Points& points, Flagged slope, double level) {
  const auto height = [&](Count point) { return height_at(points, slope, point); };
  if (height(-1) >= level) return Flagged{points.tp[-1], points.fp[-1]};
  if (!(height(points.size - 1) >= level)) return std::nullopt;
  const Count to = bisect(points.size, [&](Count point) { return height(point) < level; });
  // From the nearer end, or a long step would swamp a small result.
  const Count near = height(to) - level <= level - height(to - 1) ? to : to - 1;
  const double offset = (level - height(near)) / (height(to) - height(to - 1));
  const auto between = [=](const double* counts) {
    return counts[near] + offset * (counts[to] - counts[to - 1]);
  };
  return Flagged{between(points.tp), between(points.fp)};
}

std::vector<Flagged> flagged_by_parts(const KeptSweep& sweep, Count parts) {
  sweep.whole().require_no_negative_weights("a lift table");
  const double total = sweep.totals().tp + sweep.totals().fp, unit = unit_for(total);
  const Flagged slope{unit, unit};
  std::vector<double> cuts;
  for (Count part = 1; part < parts; ++part) cuts.push_back(total * unit * part / parts);
  std::vector<Flagged> flagged(parts, sweep.totals());
  sweep.walk([&](Count, const Points& points) {
    auto cut = std::ranges::upper_bound(cuts, height_at(points, slope, -1));
    for (; cut != cuts.end() && *cut <= height_at(points, slope, points.size - 1); ++cut) {
      flagged[cut - cuts.begin()] = *find_crossing(points, slope, *cut);
    }
  });
  return flagged;
}

}  // namespace metricore
