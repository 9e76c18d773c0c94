#include "metricore/thresholds/areas.hpp"

#include <cmath>

#include "metricore/runtime/simd_level.hpp"
#include "metricore/thresholds/envelope.hpp"
#include "metricore/thresholds/pair_weights.hpp"

namespace metricore {
namespace {

/// Adds up what `add_block(sums, points)` adds for each block.
template <class Sums, class AddBlock>
Sums sum_blocks(const Sweep& sweep, const AddBlock& add_block) {
  Sums total;
  for (const Sums& range : sweep.fold<Sums>(add_block)) total.add(range);
  return total;
}

template <class Sums>
Sums sum_blocks(const Sweep& sweep) {
  return sum_blocks<Sums>(sweep,
                          [&](Sums& sums, const Points& points) { sums.add(sweep, points); });
}

Flagged units_of(const Sweep& sweep) {
  return {unit_for(sweep.totals().tp), unit_for(sweep.totals().fp)};
}

/// With the true positives scaled by `unit_for` their total.
PrecisionEnvelope envelope_of(const Sweep& sweep) {
  using Envelope = PrecisionEnvelope;
  const double unit = units_of(sweep).tp;
  Envelope envelope;
  for (const Envelope& range : sweep.fold<Envelope>([&](Envelope& state, const Points& points) {
         double precision[kBlockRows];
         evaluate({Measure::precision_on_curve}, points, sweep.totals(), precision);
         Envelope::Peak backwards[kBlockRows];
         Count found = 0;
         double highest = -1;
         for (Count point = points.size; point-- > 0;) {
           if (precision[point] <= highest) continue;
           highest = precision[point];
           backwards[found++] = {points.tp[point] * unit, highest};
         }
         while (found > 0) state.add(backwards[--found]);
       })) {
    for (const Envelope::Peak peak : range.peaks()) envelope.add(peak);
  }
  return envelope;
}

}  // namespace

void RocSums::add(const Sweep& sweep, const Points& points) {
  double sums[2] = {};
  if (sweep.is_weighted()) {
    kernels<PointKernels>().roc_areas(points, units_of(sweep), sums);
    under_.add(sums[0]), over_.add(sums[1]);
  } else if (sweep.totals().tp * sweep.totals().fp <
             0x1p52) {  // Doubles count these pairs exactly.
    kernels<PointKernels>().roc_areas(points, {1, 1}, sums);
    twice_u_ += static_cast<Count>(sums[0]);
  } else {
    for (Count point = 0; point < points.size; ++point) {
      const auto negatives = static_cast<Count>(points.fp[point] - points.fp[point - 1]);
      twice_u_ +=
          WideCount(negatives) * static_cast<Count>(points.tp[point] + points.tp[point - 1]);
    }
  }
}

void RocSums::add(const RocSums& other) {
  twice_u_ += other.twice_u_;
  under_.add(other.under_), over_.add(other.over_);
}

RocArea RocSums::area(const Sweep& sweep) const {
  if (!sweep.is_weighted()) {
    const auto [positives, negatives] = sweep.totals();
    return PairCount{static_cast<Count>(positives), static_cast<Count>(negatives), twice_u_}.area();
  }
  const double under = under_.value(), over = over_.value();
  // Their sum is twice the product of the totals, but this way a perfect order gives exactly 1.
  return {under / (under + over), (under - over) / (under + over)};
}

void PrecisionSums::add(const Sweep& sweep, const Points& points) {
  double sums[2] = {};
  kernels<PointKernels>().precision_area(points, unit_for(sweep.totals().tp), sums);
  area_.add(sums[0]), positives_.add(sums[1]);
}

void PrecisionSums::add(const PrecisionSums& other) {
  area_.add(other.area_), positives_.add(other.positives_);
}

RocArea roc_area(const ScoredRows& rows) {
  if (!rows.weights) return count_pairs(rows).area();
  const std::optional<PairWeights> pairs = weigh_pairs(rows);
  return pairs ? pairs->area() : roc_area(*sweep_once(rows));
}

RocArea roc_area(const Sweep& sweep) {
  if (!sweep.has_both_classes()) return {NAN, NAN};
  return sum_blocks<RocSums>(sweep).area(sweep);
}

double partial_roc_auc(const Sweep& sweep, double max_fpr) {
  sweep.require_no_negative_weights("max_fpr");
  if (!sweep.has_both_classes()) return NAN;
  const Flagged totals = sweep.totals(), units = units_of(sweep);
  const double limit = max_fpr * totals.fp;
  const double positives = totals.tp * units.tp;
  // The area above the curve, as a share of the strip's: exactly 0 for a perfect order.
  const auto add_block = [=](CompensatedSum& sum, const Points& points) {
    double block = 0;
    for (Count point = 0; point < points.size && points.fp[point - 1] <= limit; ++point) {
      const double left = points.fp[point - 1], right = std::min(points.fp[point], limit);
      if (points.fp[point] == left) continue;
      const double bottom = points.tp[point - 1] * units.tp;
      const double reach = (right - left) / (points.fp[point] - left);
      const double rise = (points.tp[point] * units.tp - bottom) * reach;
      const double width = limit > 0 ? (right - left) / limit : 1;
      block += width * (positives - bottom - rise / 2);
    }
    sum.add(block);
  };
  const double missed = sum_blocks<CompensatedSum>(sweep, add_block).value();
  return 1 - missed / positives / (2 - max_fpr);
}

double average_precision(const Sweep& sweep) {
  if (sweep.totals().tp == 0) return NAN;
  return sum_blocks<PrecisionSums>(sweep).average();
}

double interpolated_average_precision(const Sweep& sweep, int levels) {
  sweep.require_no_negative_weights("interpolation");
  if (sweep.totals().tp == 0) return NAN;
  const PrecisionEnvelope envelope = envelope_of(sweep);
  return envelope.mean(envelope.peaks().back().tp, levels);
}

}  // namespace metricore
