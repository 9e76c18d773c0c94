#pragma once

// The threshold metrics that are one number. Each is described by a SweepFormula, which rows in
// memory, ranges of scores and resamples all compute through the same FormulaSums.

#include <cmath>
#include <span>
#include <vector>

#include "metricore/metrics/thresholds/areas.hpp"
#include "metricore/metrics/thresholds/operating_points.hpp"

namespace metricore {

/// What rises along the curve: the share of rows or weight that is flagged, or tpr + fpr.
enum class CrossingAxis { share, rate_sum };

constexpr Named<CrossingAxis> kCrossingAxisNames[] = {
    {"share", CrossingAxis::share},
    {"rate_sum", CrossingAxis::rate_sum},
};

struct SweepFormula {
  enum Kind {
    roc_auc,  // Up to the false positive rate `high`, if that is below 1.
    gini,
    average_precision,
    best,      // The best `goal` among the points where `limited` lies in [low, high].
    crossing,  // `goal` where `axis` first reaches `low`, with straight lines between the points.
  } kind;
  Measure goal = {};
  std::optional<Measure> limited = {};
  CrossingAxis axis = {};
  double low = -INFINITY;
  double high = INFINITY;
  double if_none = NAN;  // For `best`, where the classes are there and no point qualifies.

  bool is_partial_area() const { return kind == roc_auc && high < 1; }
  bool is_whole_area() const { return kind == gini || (kind == roc_auc && !is_partial_area()); }
  bool is_ks() const { return kind == best && goal.kind == Measure::ks && !limited; }

  /// Such a formula compares a point's counts with the totals. "recall >= 1" holds only on a curve
  /// that ends on its totals to the last bit.
  bool picks_a_point() const { return kind == best || kind == crossing; }

  /// Throws if the curve has negative weights and the formula has no meaning with them.
  void check_weights(const WholeCurve& whole) const;
};

constexpr Named<SweepFormula::Kind> kSweepKindNames[] = {
    {"roc_auc", SweepFormula::roc_auc},
    {"gini", SweepFormula::gini},
    {"average_precision", SweepFormula::average_precision},
    {"best", SweepFormula::best},
    {"crossing", SweepFormula::crossing},
};

using SweepFormulas = std::span<const SweepFormula>;

/// What some consecutive points add to one formula. It is plain bytes.
struct FormulaSums {
  void add(const SweepFormula& formula, const WholeCurve& whole, const Points& points);
  void append(const SweepFormula& formula, const FormulaSums& later);

  /// Once all points are added. NaN where the formula is undefined.
  double finish(const SweepFormula& formula, const WholeCurve& whole) const;

  RocSums roc;
  PartialRocSums partial_roc;
  PrecisionSums precision;
  double best = NAN;
  std::optional<Flagged> crossing;
};

/// The quickest sweep that has all the points that the formulas need. As `sweep_once`, it keeps
/// nothing.
std::unique_ptr<Sweep> sweep_for(const ScoredRows& rows, SweepFormulas formulas);

/// The sums of each formula, from one walk.
std::vector<FormulaSums> sum_formulas(const Sweep& sweep, SweepFormulas formulas);

/// A value for each formula, from one walk.
std::vector<double> sweep_metrics(const Sweep& sweep, SweepFormulas formulas);

/// The same from one ordering of the rows, or from a count of pairs if that is all they need.
std::vector<double> sweep_metrics(const ScoredRows& rows, SweepFormulas formulas);

}  // namespace metricore
