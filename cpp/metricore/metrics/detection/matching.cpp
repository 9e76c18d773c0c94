#include "metricore/metrics/detection/matching.hpp"

#include <algorithm>

#include "metricore/kernels/ordering/key_bins.hpp"
#include "metricore/metrics/detection/boxes.hpp"
#include "metricore/runtime/interrupt.hpp"
#include "metricore/runtime/simd_level.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::detection {
namespace {

constexpr Count kDetectionsPerTask = 4096;

struct Target {
  Trials sought;
  Trials taken;
  bool is_crowd;
};

/// The truths that one detection overlaps enough for some trial.
struct Candidates {
  const double* overlaps;
  const Count* positions;
  Count count;
};

/// Matches one image at a time.
class alignas(64) Matcher {
 public:
  Matcher(const Truths& truths, const Detections& detections, const Protocol& protocol)
      : truths_(truths), detections_(detections), protocol_(protocol) {}

  void match(std::span<const Count> truth_rows, std::span<const Count> rows, Verdict* verdicts) {
    if (rows.empty()) return;
    load(truth_rows);
    const auto class_at = [&](Count at) { return truths_.classes[truth_rows[at]]; };
    Count first = 0, last = 0, rank = 0;
    Code current = -1;
    for (const Count row : rows) {
      if (detections_.classes[row] != current) {
        current = detections_.classes[row], rank = 0;
        for (first = last; first < std::ssize(truth_rows) && class_at(first) < current;) ++first;
        for (last = first; last < std::ssize(truth_rows) && class_at(last) == current;) ++last;
      }
      verdicts[row] = judge(detections_.boxes[row], rank++, first, last);
      if (rank % kDetectionsPerTask == 0) poll_interrupt();
    }
  }

 private:
  void load(std::span<const Count> rows) {
    packed_.resize(std::ssize(rows));
    overlaps_.at_least(std::ssize(rows) + kPadding);
    positions_.at_least(std::ssize(rows) + kPadding);
    targets_.clear();
    for (const Count row : rows) {
      const bool is_crowd = truths_.kinds[row] == TruthKind::crowd;
      packed_.set(std::ssize(targets_), truths_.boxes[row], is_crowd);
      targets_.push_back({trials_seeking(truths_, row, protocol_), 0, is_crowd});
    }
  }

  /// Against the truths from `first` to `last`.
  Verdict judge(const Box& box, Count rank, Count first, Count last) {
    if (rank >= protocol_.limits.back()) return {0, 0, rank};
    Verdict verdict = {0, protocol_.trials_admitting(box.area), rank};
    if (first == last) return verdict;
    const Count count = reaching_(box, packed_.fields(first, last), protocol_.thresholds[0],
                                  overlaps_.data(), positions_.data());
    if (count == 0) return verdict;
    const Candidates candidates = {overlaps_.data(), positions_.data(), count};
    if (protocol_.matching == Matching::voc) {
      claim_closest(candidates, &targets_[first], verdict);
    } else {
      claim_closest_free(candidates, &targets_[first], verdict);
    }
    return verdict;
  }

  /// Of equally close truths, VOC takes the first.
  void claim_closest(Candidates candidates, Target* targets, Verdict& verdict) const {
    const auto [overlaps, positions, count] = candidates;
    const Count closest = std::max_element(overlaps, overlaps + count) - overlaps;
    Target& target = targets[positions[closest]];
    const Trials passed = protocol_.trials_passed_by(overlaps[closest]);
    verdict.hit = passed & target.sought & ~target.taken;
    verdict.missed &= ~(verdict.hit | (passed & ~target.sought));
    target.taken |= verdict.hit;
  }

  /// Of equally close truths, COCO takes the last. Any sought truth goes before all others.
  void claim_closest_free(Candidates candidates, Target* targets, Verdict& verdict) {
    order_.clear();
    for (Count at = 0; at < candidates.count; ++at) {
      order_.emplace_back(candidates.overlaps[at], candidates.positions[at]);
    }
    std::sort(order_.begin(), order_.end(), std::greater());
    Trials matched = 0;
    for (const bool sought : {true, false}) {
      for (const auto& [overlap, position] : order_) {
        Target& target = targets[position];
        const Trials free = (sought ? target.sought : ~target.sought) & ~target.taken & ~matched;
        const Trials claimed = free & protocol_.trials_passed_by(overlap);
        matched |= claimed;
        if (!target.is_crowd) target.taken |= claimed;
      }
      if (sought) verdict.hit = matched;
    }
    verdict.missed &= ~matched;
  }

  const Truths& truths_;
  const Detections& detections_;
  const Protocol& protocol_;
  decltype(BoxOverlapKernels::reaching) reaching_ = kernels<BoxOverlapKernels>().reaching;

  PackedBoxes packed_;
  std::vector<Target> targets_;
  Scratch<double> overlaps_;
  Scratch<Count> positions_;
  std::vector<std::pair<double, Count>> order_;
};

}  // namespace

Scratch<Verdict> match(const Truths& truths, const RowsByCode& truths_by_image,
                       const Detections& detections, const RowsByCode& detections_by_image,
                       const Protocol& protocol) {
  Scratch<Verdict> verdicts(detections.size());
  if (detections.size() == 0) return verdicts;
  const ThreadPool pool(detections.size(), kDetectionsPerTask);
  std::vector<Matcher> matchers;
  while (std::ssize(matchers) < pool.size()) matchers.emplace_back(truths, detections, protocol);
  const Count images = detections_by_image.codes();
  const Count step = ceil_div(images * kDetectionsPerTask, detections.size());
  pool.run_spans(images, step, [&](Count image, Count end, int worker) {
    for (; image < end; ++image) {
      matchers[worker].match(truths_by_image.of(image), detections_by_image.of(image),
                             verdicts.data());
    }
  });
  return verdicts;
}

}  // namespace metricore::detection
