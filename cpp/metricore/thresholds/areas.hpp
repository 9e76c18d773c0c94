#pragma once

#include "metricore/primitives/compensated_sum.hpp"
#include "metricore/thresholds/pair_count.hpp"
#include "metricore/thresholds/sweep.hpp"

namespace metricore {

/// What some blocks of points add to the area under the ROC curve.
class RocSums {
 public:
  void add(const Sweep& sweep, const Points& points);
  void add(const RocSums& other);

  /// Once all points of a sweep that has both classes are added.
  RocArea area(const Sweep& sweep) const;

 private:
  WideCount twice_u_ = 0;        // Without weights.
  CompensatedSum under_, over_;  // With weights.
};

/// The same for average precision, on a sweep that has positives.
class PrecisionSums {
 public:
  void add(const Sweep& sweep, const Points& points);
  void add(const PrecisionSums& other);
  double average() const { return std::max(0.0, area_.value() / positives_.value()); }

 private:
  CompensatedSum area_, positives_;
};

RocArea roc_area(const ScoredRows& rows);
RocArea roc_area(const Sweep& sweep);

/// The area up to a false positive rate in (0, 1), on McClish's scale: 0.5 is chance, 1 is perfect.
double partial_roc_auc(const Sweep& sweep, double max_fpr);

/// The mean of the precision at each positive. NaN without positives, as is the next.
double average_precision(const Sweep& sweep);

/// The same with each precision raised to the highest at that recall or beyond, and averaged over
/// `levels` even steps of recall from 0 to 1, or over all positives if `levels` is 0.
double interpolated_average_precision(const Sweep& sweep, int levels);

}  // namespace metricore
