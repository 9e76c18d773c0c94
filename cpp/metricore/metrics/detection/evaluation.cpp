#include "metricore/metrics/detection/evaluation.hpp"

#include <algorithm>
#include <cmath>

#include "metricore/columns/checks.hpp"
#include "metricore/metrics/detection/matching.hpp"
#include "metricore/metrics/thresholds/envelope.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::detection {
namespace {

double interpolate(const PrecisionEnvelope& envelope, double truths, Interpolation interpolation) {
  if (truths == 0) return NAN;
  if (interpolation == Interpolation::every_point) return envelope.mean(truths, 0);
  if (interpolation == Interpolation::eleven_points) return envelope.mean(truths, 11);
  // COCO's grid is in floats, where 70 * 0.01 lies just above 7 / 10. Published figures rest on it.
  return envelope.mean_over_levels(
      101, [=](double hits, int level) { return hits / truths >= level * 0.01; });
}

/// The verdicts of one class in one area range, by falling score. Most detections miss at every
/// threshold, and those are only counted.
class Ranking {
 public:
  Ranking(std::span<const Count> rows, const Verdict* verdicts, Trials in_range) {
    Count plain_misses = 0;
    for (const Count row : rows) {
      const Verdict& verdict = verdicts[row];
      const bool always_missed = (verdict.missed & in_range) == in_range;
      plain_misses += always_missed;
      if (!always_missed & (((verdict.hit | verdict.missed) & in_range) != 0)) {
        steps_.push_back({verdict, plain_misses});
      }
    }
  }

  /// Also counts the hits within each limit.
  PrecisionEnvelope trace(Trials trial, std::span<const Count> limits, Count* hits_within) const {
    PrecisionEnvelope envelope;
    double hits = 0;
    Count misses = 0;
    for (const auto& [verdict, plain_misses] : steps_) {
      misses += (verdict.missed & trial) != 0;
      if (!(verdict.hit & trial)) continue;
      hits += 1;
      envelope.add({hits, hits / (hits + static_cast<double>(misses + plain_misses))});
      for (Count at = 0; at < std::ssize(limits); ++at)
        hits_within[at] += verdict.rank < limits[at];
    }
    return envelope;
  }

 private:
  struct Step {
    Verdict verdict;
    Count plain_misses_before;
  };

  std::vector<Step> steps_;
};

RowsByCode rank_within_classes(const Detections& detections, Count images, Count classes,
                               bool ties_by_image) {
  RowsByCode rows = ties_by_image ? RowsByCode(detections.classes, classes,
                                               RowsByCode(detections.images, images).all())
                                  : RowsByCode(detections.classes, classes);
  sort_by_score(rows, detections.scores);
  return rows;
}

}  // namespace

ClassResults evaluate(const Truths& truths, const Detections& detections, Count images,
                      Count classes, const Protocol& protocol) {
  const Count ranges = std::ssize(protocol.area_ranges), limits = std::ssize(protocol.limits);
  const Count thresholds = std::ssize(protocol.thresholds);
  if (ranges * thresholds * limits == 0 || ranges * thresholds > kMostTrials) {
    fail("An evaluation takes a limit, and 1 to ", kMostTrials, " pairs of area and threshold.");
  }

  const RowsByCode truths_by_class(truths.classes, classes);
  const RowsByCode ranked =
      rank_within_classes(detections, images, classes, protocol.ties_by_image);
  const Scratch<Verdict> verdicts =
      match(truths, RowsByCode(truths.images, images, truths_by_class.all()), detections,
            RowsByCode(detections.images, images, ranked.all()), protocol);

  ClassResults results;
  results.truths.resize(classes * ranges);
  results.detections.resize(classes);
  results.hits.resize(classes * ranges * thresholds * limits);
  results.average_precision.resize(classes * ranges * thresholds);
  ThreadPool(detections.size() * ranges).run(classes * ranges, [&](Count task, int) {
    const Count code = task / ranges, range = task % ranges;
    if (range == 0) {
      results.detections[code] = std::ranges::count_if(
          ranked.of(code), [&](Count row) { return verdicts[row].rank < protocol.limits.back(); });
    }
    const Trials in_range = protocol.trials_in(range);
    const Count sought = std::ranges::count_if(truths_by_class.of(code), [&](Count row) {
      return (trials_seeking(truths, row, protocol) & in_range) != 0;
    });
    results.truths[task] = sought;
    const Ranking ranking(ranked.of(code), verdicts.data(), in_range);
    for (Count threshold = 0; threshold < thresholds; ++threshold) {
      const Count cell = task * thresholds + threshold;
      const PrecisionEnvelope envelope = ranking.trace(
          protocol.trial(range, threshold), protocol.limits, &results.hits[cell * limits]);
      results.average_precision[cell] =
          interpolate(envelope, static_cast<double>(sought), protocol.interpolation);
    }
  });
  return results;
}

}  // namespace metricore::detection
