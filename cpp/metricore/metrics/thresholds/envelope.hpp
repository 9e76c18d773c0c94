#pragma once

// Interpolated average precision: each precision is raised to the highest at that recall or beyond.

#include <vector>

#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {

class PrecisionEnvelope {
 public:
  /// A point whose precision no later point reaches.
  struct Peak {
    double tp;
    double precision;
  };

  /// Takes the points of a curve in order of rising recall.
  void add(Peak point) {
    while (!peaks_.empty() && peaks_.back().precision <= point.precision) peaks_.pop_back();
    peaks_.push_back(point);
  }

  const std::vector<Peak>& peaks() const { return peaks_; }

  /// The mean over `levels` even steps of recall from 0 to 1, or over all positives if `levels` is
  /// 0. Precision is 0 at a recall that the curve does not reach.
  double mean(double positives, int levels) const {
    if (levels == 0) return mean_over_positives(positives);
    // No division, so that a recall of 3 in 10 does reach the level 0.3.
    return mean_over_levels(
        levels, [=](double tp, int level) { return tp * (levels - 1) >= positives * level; });
  }

  /// For other grids: `reaches(tp, level)` says whether a point's recall is at or past a level.
  template <class Reaches>
  double mean_over_levels(int levels, const Reaches& reaches) const {
    CompensatedSum sum;
    int level = 0;
    for (const Peak peak : peaks_) {
      for (; level < levels && reaches(peak.tp, level); ++level) sum.add(peak.precision);
    }
    return sum.value() / levels;
  }

 private:
  double mean_over_positives(double positives) const {
    CompensatedSum sum;
    double before = 0;
    for (const Peak peak : peaks_) {
      sum.add((peak.tp - before) * peak.precision);
      before = peak.tp;
    }
    return sum.value() / positives;
  }

  std::vector<Peak> peaks_;
};

}  // namespace metricore
