#include "metricore/thresholds/summary.hpp"

#include "metricore/primitives/key_index.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/thresholds/areas.hpp"
#include "metricore/thresholds/score_keys.hpp"

namespace metricore {
namespace {

// Up to here the keys stay in the second-level cache, and a thread keeps the room for them.
constexpr Count kMostCachedRows = 65'536;

/// For the inner loop of a search: after its first call, a thread allocates nothing.
template <class Key>
PairCount count_cached_pairs(const ScoredRows& rows) {
  thread_local struct {
    ClassSplit<Key> split;
    KeyIndex<Key> index;
  } kept;
  auto& [split, index] = kept;
  split.read(rows, 0, rows.size());
  const auto &positives = split.of[kPositive], &negatives = split.of[kNegative];
  PairCount pairs{positives.size, negatives.size};
  if (positives.size == 0 || negatives.size == 0) return pairs;
  const bool indexes_positives = positives.size <= negatives.size;
  const auto& indexed = indexes_positives ? positives : negatives;
  const auto& queries = indexes_positives ? negatives : positives;
  index.assign(indexed.keys.data(), indexed.size);
  const WideCount ranks = index.twice_ranks(queries.keys.data(), queries.size);
  pairs.twice_u = indexes_positives ? ranks : WideCount(2 * indexed.size) * queries.size - ranks;
  return pairs;
}

RocArea roc_area_alone(const ScoredRows& rows) {
  if (rows.weights || rows.size() > kMostCachedRows) return roc_area(rows);
  return with_key_type(rows.scores.type(),
                       [&]<class Key>(Key) { return count_cached_pairs<Key>(rows).area(); });
}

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
  if (!wanted.average_precision && !wanted.ks) return {roc_area_alone(rows)};

  // Only a kept sweep ends on its weighted totals to the last bit, as a gap of exactly 1 needs.
  const std::unique_ptr<Sweep> sweep =
      wanted.ks && rows.weights ? KeptSweep::of(rows) : sweep_once(rows);
  return SummarySums::of(*sweep, wanted).finish(*sweep, wanted);
}

}  // namespace metricore
