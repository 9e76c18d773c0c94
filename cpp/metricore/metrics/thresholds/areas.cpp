#include "metricore/metrics/thresholds/areas.hpp"

#include <cmath>

#include "metricore/metrics/thresholds/envelope.hpp"
#include "metricore/runtime/simd_level.hpp"

namespace metricore {
namespace {

Flagged units_of(Flagged totals) { return {unit_for(totals.tp), unit_for(totals.fp)}; }

/// With the true positives scaled by `unit_for` their total.
PrecisionEnvelope envelope_of(const Sweep& sweep) {
  using Envelope = PrecisionEnvelope;
  const double unit = unit_for(sweep.totals().tp);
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

void RocSums::add(const WholeCurve& whole, const Points& points) {
  double sums[2] = {};
  if (whole.is_weighted) {
    kernels<PointKernels>().roc_areas(points, units_of(whole.totals), sums);
    under_.add(sums[0]), over_.add(sums[1]);
  } else if (whole.totals.tp * whole.totals.fp < 0x1p52) {
    // Doubles count these pairs exactly.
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

void RocSums::add(const PairCount& pairs, Flagged start) {
  twice_u_ += pairs.twice_u + WideCount(2 * static_cast<Count>(start.tp)) * pairs.negatives;
}

RocArea RocSums::area(const WholeCurve& whole) const {
  if (!whole.is_weighted) {
    const auto [positives, negatives] = whole.totals;
    return PairCount{static_cast<Count>(positives), static_cast<Count>(negatives), twice_u_}.area();
  }
  const double under = under_.value(), over = over_.value();
  // Their sum is twice the product of the totals, but this way a perfect order gives exactly 1.
  return {under / (under + over), (under - over) / (under + over)};
}

void PrecisionSums::add(const WholeCurve& whole, const Points& points) {
  double sums[2] = {};
  kernels<PointKernels>().precision_area(points, unit_for(whole.totals.tp), sums);
  area_.add(sums[0]), positives_.add(sums[1]);
}

void PrecisionSums::add(const PrecisionSums& other) {
  area_.add(other.area_), positives_.add(other.positives_);
}

void PartialRocSums::add(const WholeCurve& whole, double max_fpr, const Points& points) {
  const double limit = max_fpr * whole.totals.fp;
  const double unit = unit_for(whole.totals.tp), positives = whole.totals.tp * unit;
  // The area above the curve, over the width up to the limit: exactly 0 for a perfect order.
  double block = 0;
  for (Count point = 0; point < points.size && points.fp[point - 1] <= limit; ++point) {
    const double left = points.fp[point - 1], right = std::min(points.fp[point], limit);
    if (points.fp[point] == left) continue;
    const double bottom = points.tp[point - 1] * unit;
    const double reach = (right - left) / (points.fp[point] - left);
    const double rise = (points.tp[point] * unit - bottom) * reach;
    const double width = limit > 0 ? (right - left) / limit : 1;
    block += width * (positives - bottom - rise / 2);
  }
  missed_.add(block);
}

double PartialRocSums::area(const WholeCurve& whole, double max_fpr) const {
  const double positives = whole.totals.tp * unit_for(whole.totals.tp);
  return 1 - missed_.value() / positives / (2 - max_fpr);
}

double interpolated_average_precision(const Sweep& sweep, int levels) {
  sweep.whole().require_no_negative_weights("interpolation");
  if (sweep.totals().tp == 0) return NAN;
  const PrecisionEnvelope envelope = envelope_of(sweep);
  return envelope.mean(envelope.peaks().back().tp, levels);
}

}  // namespace metricore
