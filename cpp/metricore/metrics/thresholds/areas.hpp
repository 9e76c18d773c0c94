#pragma once

#include "metricore/metrics/thresholds/pair_count.hpp"
#include "metricore/metrics/thresholds/sweep.hpp"
#include "metricore/primitives/compensated_sum.hpp"

namespace metricore {

/// What some blocks of points add to the area under the ROC curve.
class RocSums {
 public:
  void add(const WholeCurve& whole, const Points& points);
  void add(const RocSums& other);

  /// In place of the points of some rows without weights, which come after `start`.
  void add(const PairCount& pairs, Flagged start);

  /// Once all points of a sweep that has both classes are added.
  RocArea area(const WholeCurve& whole) const;

 private:
  WideCount twice_u_ = 0;        // Without weights.
  CompensatedSum under_, over_;  // With weights.
};

/// The same for average precision, on a sweep that has positives.
class PrecisionSums {
 public:
  void add(const WholeCurve& whole, const Points& points);
  void add(const PrecisionSums& other);
  double average() const { return std::max(0.0, area_.value() / positives_.value()); }

 private:
  CompensatedSum area_, positives_;
};

/// The same for the area up to a false positive rate in (0, 1), on a sweep that has both classes.
class PartialRocSums {
 public:
  void add(const WholeCurve& whole, double max_fpr, const Points& points);
  void add(const PartialRocSums& other) { missed_.add(other.missed_); }

  /// On McClish's scale: 0.5 is chance, and 1 is perfect.
  double area(const WholeCurve& whole, double max_fpr) const;

 private:
  CompensatedSum missed_;
};

/// Average precision with each precision raised to the highest at that recall or beyond. It
/// averages over `levels` even steps of recall from 0 to 1, or over all positives if `levels` is 0.
/// NaN without positives.
double interpolated_average_precision(const Sweep& sweep, int levels);

}  // namespace metricore
