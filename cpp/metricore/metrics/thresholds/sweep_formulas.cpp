#include "metricore/metrics/thresholds/sweep_formulas.hpp"

#include <algorithm>

#include "metricore/metrics/thresholds/pair_weights.hpp"
#include "metricore/metrics/thresholds/rare_class.hpp"

namespace metricore {
namespace {

/// False where the classes alone show that a formula is undefined. Other measures give NaN by
/// themselves when a class is missing.
bool has_classes_for(const SweepFormula& formula, const WholeCurve& whole) {
  switch (formula.kind) {
    case SweepFormula::average_precision:
      return whole.totals.tp != 0;
    case SweepFormula::best:
      return formula.goal.kind != Measure::ks || whole.has_both_classes();
    case SweepFormula::crossing:
      return formula.axis == CrossingAxis::share ? whole.totals.tp > 0 : whole.has_both_classes();
    default:
      return whole.has_both_classes();
  }
}

/// Halfway along the diagonal, a measure divides by zero only if a class that it needs is absent.
bool lacks_a_class(const Measure& measure, Flagged totals) {
  const Flagged middle{totals.tp != 0 ? 1.0 : 0.0, totals.fp != 0 ? 1.0 : 0.0};
  return std::isnan(measure_at(measure, middle, {2 * middle.tp, 2 * middle.fp}));
}

double better_of(const Measure& goal, double earlier, double later) {
  return std::isnan(earlier) || is_better(goal, later, earlier) ? later : earlier;
}

/// NaN if no point qualifies.
double best_value(const SweepFormula& formula, Flagged totals, const Points& points) {
  std::optional<Constraint> constraint;
  if (formula.limited) constraint = {*formula.limited, formula.low, formula.high};
  const std::optional<BestPoint> best = find_best(points, totals, formula.goal, constraint);
  return best ? best->value : NAN;
}

double finish_best(const SweepFormula& formula, Flagged totals, double best) {
  // No walk visits the origin, and a range with rounded weights may just miss the end.
  double tp[kPadding] = {0, totals.tp}, fp[kPadding] = {0, totals.fp};
  best = better_of(formula.goal, best, best_value(formula, totals, {nullptr, tp, fp, 2}));
  if (!std::isnan(best) || lacks_a_class(formula.goal, totals)) return best;
  return formula.limited && lacks_a_class(*formula.limited, totals) ? NAN : formula.if_none;
}

std::optional<Flagged> crossing_in(const SweepFormula& formula, Flagged totals,
                                   const Points& points) {
  const auto [positives, negatives] = totals;
  if (formula.axis == CrossingAxis::share) {
    const double unit = unit_for(positives + negatives);
    return find_crossing(points, {unit, unit}, (positives + negatives) * unit * formula.low);
  }
  // tp / positives + fp / negatives, with the fractions multiplied out.
  const double tp_unit = unit_for(positives), fp_unit = unit_for(negatives);
  const Flagged slope{negatives * fp_unit * tp_unit, positives * tp_unit * fp_unit};
  return find_crossing(points, slope, positives * slope.tp * formula.low);
}

double area_for(const SweepFormula& formula, RocArea area) {
  return formula.kind == SweepFormula::gini ? area.gini : area.auc;
}

/// Nothing for weights that only a sweep can handle.
std::optional<RocArea> area_from_pairs(const ScoredRows& rows) {
  if (!rows.weights) return count_pairs(rows).area();
  const std::optional<PairWeights> pairs = weigh_pairs(rows);
  return pairs ? std::optional(pairs->area()) : std::nullopt;
}

/// Whether the corners of the ROC curve decide the formula. Areas and crossings join the points by
/// straight lines anyway. A best point is a corner if one positive more, or one negative less,
/// never makes it worse or breaks its constraint. KS is a distance from a line, and so peaks at a
/// corner.
bool needs_only_corners(const SweepFormula& formula) {
  if (formula.kind != SweepFormula::best || formula.is_ks()) return true;
  const auto is_gain = [](const Measure& measure) {
    return measure.kind == Measure::recall || measure.kind == Measure::precision ||
           measure.kind == Measure::f_score;
  };
  if (!formula.limited || !is_gain(formula.goal)) return is_gain(formula.goal);
  if (formula.limited->kind == Measure::false_positive_rate) {
    // Precision is undefined at the corner before the first negatives.
    return formula.low <= 0 && formula.goal.kind == Measure::recall;
  }
  return is_gain(*formula.limited) && formula.high >= 1;
}

}  // namespace

std::unique_ptr<Sweep> sweep_for(const ScoredRows& rows, SweepFormulas formulas) {
  if (std::ranges::all_of(formulas, needs_only_corners)) {
    const bool needs_each_positive =
        std::ranges::count(formulas, SweepFormula::average_precision, &SweepFormula::kind) > 0;
    if (auto corners = sweep_corners(rows, needs_each_positive)) return corners;
  }
  return sweep_once(rows);
}

void SweepFormula::check_weights(const WholeCurve& whole) const {
  if (is_partial_area()) whole.require_no_negative_weights("max_fpr");
  if (kind != crossing) return;
  whole.require_no_negative_weights(axis == CrossingAxis::share ? "a gain or a lift"
                                                                : "the equal error rate");
}

void FormulaSums::add(const SweepFormula& formula, const WholeCurve& whole, const Points& points) {
  if (!has_classes_for(formula, whole)) return;
  if (formula.is_whole_area()) {
    roc.add(whole, points);
  } else if (formula.is_partial_area()) {
    partial_roc.add(whole, formula.high, points);
  } else if (formula.kind == SweepFormula::average_precision) {
    precision.add(whole, points);
  } else if (formula.kind == SweepFormula::best) {
    best = better_of(formula.goal, best, best_value(formula, whole.totals, points));
  } else if (!crossing) {
    crossing = crossing_in(formula, whole.totals, points);
  }
}

void FormulaSums::append(const SweepFormula& formula, const FormulaSums& later) {
  roc.add(later.roc);
  partial_roc.add(later.partial_roc);
  precision.add(later.precision);
  best = better_of(formula.goal, best, later.best);
  if (!crossing) crossing = later.crossing;
}

double FormulaSums::finish(const SweepFormula& formula, const WholeCurve& whole) const {
  if (!has_classes_for(formula, whole)) return NAN;
  if (formula.is_whole_area()) return area_for(formula, roc.area(whole));
  if (formula.is_partial_area()) return partial_roc.area(whole, formula.high);
  if (formula.kind == SweepFormula::average_precision) return precision.average();
  if (formula.kind == SweepFormula::best) return finish_best(formula, whole.totals, best);
  return measure_at(formula.goal, crossing.value_or(whole.totals), whole.totals);
}

std::vector<FormulaSums> sum_formulas(const Sweep& sweep, SweepFormulas formulas) {
  const WholeCurve whole = sweep.whole();
  for (const SweepFormula& formula : formulas) formula.check_weights(whole);
  const Count width = std::ssize(formulas);
  // A row for the total, and then one for each range.
  std::vector<FormulaSums> sums((1 + sweep.ranges()) * width);
  sweep.walk([&](Count range, const Points& points) {
    for (Count i = 0; i < width; ++i) sums[(1 + range) * width + i].add(formulas[i], whole, points);
  });
  for (Count range = 0; range < sweep.ranges(); ++range) {
    for (Count i = 0; i < width; ++i) sums[i].append(formulas[i], sums[(1 + range) * width + i]);
  }
  sums.resize(width);
  return sums;
}

std::vector<double> sweep_metrics(const Sweep& sweep, SweepFormulas formulas) {
  const std::vector<FormulaSums> sums = sum_formulas(sweep, formulas);
  std::vector<double> values(formulas.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = sums[i].finish(formulas[i], sweep.whole());
  }
  return values;
}

std::vector<double> sweep_metrics(const ScoredRows& rows, SweepFormulas formulas) {
  if (std::ranges::all_of(formulas, &SweepFormula::is_whole_area)) {
    if (const std::optional<RocArea> area = area_from_pairs(rows)) {
      std::vector<double> values;
      for (const SweepFormula& formula : formulas) values.push_back(area_for(formula, *area));
      return values;
    }
  }
  // With weights, only a kept sweep ends on its totals to the last bit.
  if (rows.weights && std::ranges::any_of(formulas, &SweepFormula::picks_a_point)) {
    return sweep_metrics(*KeptSweep::of(rows), formulas);
  }
  return sweep_metrics(*sweep_for(rows, formulas), formulas);
}

}  // namespace metricore
