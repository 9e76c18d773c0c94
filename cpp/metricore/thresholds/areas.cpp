#include "metricore/thresholds/areas.hpp"

#include <cmath>

#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

/// Adds up what `block_sums(points, sums)` writes for each block.
template <class BlockSums>
std::array<double, 2> two_sums(const Sweep& sweep, const BlockSums& block_sums) {
  using Sums = std::array<CompensatedSum, 2>;
  Sums total;
  for (const Sums& range : sweep.fold<Sums>([&](Sums& state, const Points& points) {
         double sums[2] = {};
         block_sums(points, sums);
         state[0].add(sums[0]), state[1].add(sums[1]);
       })) {
    total[0].add(range[0].value()), total[1].add(range[1].value());
  }
  return {total[0].value(), total[1].value()};
}

Flagged units_of(const Sweep& sweep) {
  return {unit_for(sweep.totals().tp), unit_for(sweep.totals().fp)};
}

PairCount count_pairs(const Sweep& sweep) {
  PairCount total;
  for (const PairCount& range : sweep.fold<PairCount>([](PairCount& state, const Points& points) {
         PairCount block;
         for (Count point = 0; point < points.size; ++point) {
           block.append(PairCount::of_tie(points.tp[point] - points.tp[point - 1],
                                          points.fp[point] - points.fp[point - 1]));
         }
         state.append(block);
       })) {
    total.append(range);
  }
  return total;
}

/// A point whose precision no later point reaches.
struct Peak {
  double tp;
  double precision;
};

void add_peak(std::vector<Peak>& peaks, Peak peak) {
  while (!peaks.empty() && peaks.back().precision <= peak.precision) peaks.pop_back();
  peaks.push_back(peak);
}

std::vector<Peak> find_peaks(const Sweep& sweep) {
  using Peaks = std::vector<Peak>;
  Peaks peaks;
  for (const Peaks& range : sweep.fold<Peaks>([&](Peaks& state, const Points& points) {
         double precision[kBlockRows];
         evaluate({Measure::precision_on_curve}, points, sweep.totals(), precision);
         Peak backwards[kBlockRows];
         Count found = 0;
         double highest = -1;
         for (Count point = points.size; point-- > 0;) {
           if (precision[point] <= highest) continue;
           highest = precision[point];
           backwards[found++] = {points.tp[point], highest};
         }
         while (found > 0) add_peak(state, backwards[--found]);
       })) {
    for (const Peak peak : range) add_peak(peaks, peak);
  }
  return peaks;
}

}  // namespace

RocArea roc_area(const ScoredRows& rows) {
  return rows.weights ? roc_area(*sweep_once(rows)) : count_pairs(rows).area();
}

RocArea roc_area(const Sweep& sweep) {
  if (!sweep.has_both_classes()) return {NAN, NAN};
  if (!sweep.is_weighted()) return count_pairs(sweep).area();
  const Flagged units = units_of(sweep);
  const auto [under, over] = two_sums(sweep, [=](const Points& points, double* sums) {
    kernels<PointKernels>().roc_areas(points, units, sums);
  });
  // Their sum is twice the product of the totals, but this way a perfect order gives exactly 1.
  return {under / (under + over), (under - over) / (under + over)};
}

double partial_roc_auc(const Sweep& sweep, double max_fpr) {
  sweep.require_no_negative_weights("max_fpr");
  if (!sweep.has_both_classes()) return NAN;
  const Flagged totals = sweep.totals(), units = units_of(sweep);
  const double limit = max_fpr * totals.fp;
  const double positives = totals.tp * units.tp;
  // The area above the curve, as a share of the strip's: exactly 0 for a perfect order.
  const double missed = two_sums(sweep, [=](const Points& points, double* sums) {
    for (Count point = 0; point < points.size && points.fp[point - 1] <= limit; ++point) {
      const double left = points.fp[point - 1], right = std::min(points.fp[point], limit);
      if (points.fp[point] == left) continue;
      const double bottom = points.tp[point - 1] * units.tp;
      const double reach = (right - left) / (points.fp[point] - left);
      const double rise = (points.tp[point] * units.tp - bottom) * reach;
      const double width = limit > 0 ? (right - left) / limit : 1;
      sums[0] += width * (positives - bottom - rise / 2);
    }
  })[0];
  return 1 - missed / positives / (2 - max_fpr);
}

double average_precision(const Sweep& sweep) {
  if (sweep.totals().tp == 0) return NAN;
  const double unit = units_of(sweep).tp;
  const auto [area, positives] = two_sums(sweep, [=](const Points& points, double* sums) {
    kernels<PointKernels>().precision_area(points, unit, sums);
  });
  return std::max(0.0, area / positives);
}

double interpolated_average_precision(const Sweep& sweep, int levels) {
  sweep.require_no_negative_weights("interpolation");
  if (sweep.totals().tp == 0) return NAN;
  const std::vector<Peak> peaks = find_peaks(sweep);
  const double unit = units_of(sweep).tp, positives = peaks.back().tp * unit;
  CompensatedSum sum;
  if (levels == 0) {
    double before = 0;
    for (const Peak peak : peaks) {
      sum.add((peak.tp * unit - before) * peak.precision);
      before = peak.tp * unit;
    }
    return sum.value() / positives;
  }
  auto peak = peaks.begin();
  for (int level = 0; level < levels; ++level) {
    // No division, so that a recall of 3 in 10 does reach the level 0.3.
    while (peak->tp * unit * (levels - 1) < positives * level) ++peak;
    sum.add(peak->precision);
  }
  return sum.value() / levels;
}

}  // namespace metricore
