#pragma once

#include <span>

#include "metricore/metrics/thresholds/sweep.hpp"

namespace metricore {

/// The points of a sweep that stay after thinning, from the origin on. Both ends always stay.
class Curve {
 public:
  /// Counts the points, so that the caller can make room for them.
  Curve(const KeptSweep& sweep, Thinning thinning, bool keeps_highest_score);

  /// A rule that keeps at most `points` points (2 or more), spread evenly along the ROC curve.
  static Thinning at_most(const KeptSweep& sweep, Count points);

  Count size() const { return first_of_range_.back() + 1; }

  struct Axis {
    Measure measure;
    double* values;
  };

  /// Fills arrays of `size()` elements, from the back if `reversed`. Thresholds are of the type
  /// that `with_score_type` gives, or doubles if `widened`; the origin's is infinite if it can be.
  void write(std::span<const Axis> axes, void* thresholds, bool widened, bool reversed) const;

 private:
  /// Picks among the points from -1 to `points.size` - 2.
  void thin(const Points& points, std::uint64_t* keeps) const;

  const KeptSweep& sweep_;
  Thinning thinning_;
  Count leading_points_kept_;
  std::vector<Count> first_of_range_;
};

}  // namespace metricore
