#pragma once

#include "metricore/kernels/thresholds/sweep_points.hpp"
#include "metricore/runtime/named.hpp"

namespace metricore {

/// Something that can be read off one point of a sweep. A new measure needs a value here, its name
/// below, and its formula in measures.cpp.
struct Measure {
  enum Kind {
    tp,
    fp,
    fn,
    tn,
    recall,
    false_negative_rate,
    specificity,
    false_positive_rate,
    precision,
    precision_on_curve,
    negative_predictive_value,
    accuracy,
    balanced_accuracy,
    youden,
    ks,
    mcc,
    f_score,  // F-beta, with weights in the ratio 1 to beta squared.
    cost,
    lift,  // Precision over the base rate.
  } kind;
  double fp_weight = 1;
  double fn_weight = 1;
};

constexpr Named<Measure::Kind> kMeasureNames[] = {
    {"tp", Measure::tp},
    {"fp", Measure::fp},
    {"fn", Measure::fn},
    {"tn", Measure::tn},
    {"recall", Measure::recall},
    {"false_negative_rate", Measure::false_negative_rate},
    {"specificity", Measure::specificity},
    {"false_positive_rate", Measure::false_positive_rate},
    {"precision", Measure::precision},
    {"precision_on_curve", Measure::precision_on_curve},
    {"negative_predictive_value", Measure::negative_predictive_value},
    {"accuracy", Measure::accuracy},
    {"balanced_accuracy", Measure::balanced_accuracy},
    {"youden", Measure::youden},
    {"ks", Measure::ks},
    {"mcc", Measure::mcc},
    {"f_score", Measure::f_score},
    {"cost", Measure::cost},
    {"lift", Measure::lift},
};

struct MeasureKernels {
  /// Writes exactly `points.size` values. `unit` is a power of two near 1 / (size of `totals`),
  /// which keeps products of counts in range.
  void (*evaluate)(const Measure& measure, const Points& points, Flagged totals, double unit,
                   double* values);

  /// The first point with the highest `sign * values[i]` among those where `low <= limited[i] <=
  /// high`, or -1. NaN never qualifies.
  Count (*find_best)(const double* values, double sign, const double* limited, double low,
                     double high, Count count);

  static const MeasureKernels baseline, avx2, avx512;
};

}  // namespace metricore
