#include "metricore/thresholds/summary.hpp"

#include "metricore/runtime/simd_level.hpp"
#include "metricore/thresholds/areas.hpp"

namespace metricore {
namespace {

double widest_gap(const Sweep& sweep, const Points& points) {
  double gaps[kBlockRows + kPadding];
  evaluate({Measure::ks}, points, sweep.totals(), gaps);
  const Count widest = kernels<MeasureKernels>().find_best(gaps, 1, gaps, 0, INFINITY, points.size);
  return widest < 0 ? 0 : gaps[widest];
}

ThresholdSummary::Wanted defined_on(const Sweep& sweep, ThresholdSummary::Wanted wanted) {
  wanted.roc_area &= sweep.has_both_classes();
  wanted.ks &= sweep.has_both_classes();
  wanted.average_precision &= sweep.totals().tp != 0;
  return wanted;
}

}  // namespace

SummarySums SummarySums::of(const Sweep& sweep, ThresholdSummary::Wanted wanted) {
  wanted = defined_on(sweep, wanted);
  const auto visit = [&](SummarySums& sums, const Points& points) {
    if (wanted.roc_area) sums.roc.add(sweep, points);
    if (wanted.average_precision) sums.precision.add(sweep, points);
    if (wanted.ks) sums.ks = std::max(sums.ks, widest_gap(sweep, points));
  };
  SummarySums total;
  for (const SummarySums& range : sweep.fold<SummarySums>(visit)) total.add(range);
  return total;
}

void SummarySums::add(const SummarySums& other) {
  roc.add(other.roc);
  precision.add(other.precision);
  ks = std::max(ks, other.ks);
}

ThresholdSummary SummarySums::finish(const Sweep& sweep, ThresholdSummary::Wanted wanted) const {
  wanted = defined_on(sweep, wanted);
  ThresholdSummary summary;
  if (wanted.roc_area) summary.roc_area = roc.area(sweep);
  if (wanted.average_precision) summary.average_precision = precision.average();
  if (wanted.ks) summary.ks = ks;
  return summary;
}

ThresholdSummary summarize(const ScoredRows& rows, ThresholdSummary::Wanted wanted) {
  if (!wanted.average_precision && !wanted.ks) return {roc_area(rows)};

  // Only a kept sweep ends on its weighted totals to the last bit, as a gap of exactly 1 needs.
  const std::unique_ptr<Sweep> sweep =
      wanted.ks && rows.weights ? KeptSweep::of(rows) : sweep_once(rows);
  return SummarySums::of(*sweep, wanted).finish(*sweep, wanted);
}

}  // namespace metricore
