#include "metricore/kernels/thresholds/measures.hpp"

#include "metricore/kernels/thresholds/confusion_formulas.hpp"
#include "metricore/simd/masks.hpp"

namespace metricore {
namespace {

using namespace simd;

constexpr int kWidth = kLanes<double>;

void evaluate(const Measure& measure, const Points& points, Flagged totals, double unit,
              double* values) {
  const auto fill = [=](double scale, auto formula) {
    const auto at = [=](Count point) {
      return formula(Confusion{load(points.tp + point) * scale, load(points.fp + point) * scale,
                               splat(totals.tp * scale), splat(totals.fp * scale)});
    };
    Count point = 0;
    for (; point + kWidth <= points.size; point += kWidth) store(values + point, at(point));
    const Counts rest = at(point);
    for (int lane = 0; point + lane < points.size; ++lane) values[point + lane] = rest[lane];
  };
  const double fp_weight = measure.fp_weight, fn_weight = measure.fn_weight;
  // clang-format off
  switch (measure.kind) {
    using enum Measure::Kind;
    case tp:                        return fill(1, [](Confusion c) { return c.tp; });
    case fp:                        return fill(1, [](Confusion c) { return c.fp; });
    case fn:                        return fill(1, [](Confusion c) { return c.fn(); });
    case tn:                        return fill(1, [](Confusion c) { return c.tn(); });
    case recall:                    return fill(1, [](Confusion c) { return c.recall(); });
    case false_negative_rate:       return fill(1, [](Confusion c) { return c.false_negative_rate(); });
    case specificity:               return fill(1, [](Confusion c) { return c.specificity(); });
    case false_positive_rate:       return fill(1, [](Confusion c) { return c.false_positive_rate(); });
    case precision:                 return fill(1, [](Confusion c) { return c.precision(); });
    case precision_on_curve:        return fill(1, [](Confusion c) { return simd::precision_on_curve(c.tp, c.fp); });
    case negative_predictive_value: return fill(1, [](Confusion c) { return c.negative_predictive_value(); });
    case accuracy:                  return fill(1, [](Confusion c) { return c.accuracy(); });
    case balanced_accuracy:         return fill(unit, [](Confusion c) { return c.balanced_accuracy(); });
    case youden:                    return fill(unit, [](Confusion c) { return c.youden(); });
    case ks:                        return fill(unit, [](Confusion c) { return abs(c.youden()); });
    case mcc:                       return fill(unit, [](Confusion c) { return c.mcc(); });
    case f_score:                   return fill(unit, [=](Confusion c) { return c.f_score(fp_weight, fn_weight); });
    case cost:                      return fill(1, [=](Confusion c) { return fp_weight * c.fp + fn_weight * c.fn(); });
    case lift:                      return fill(unit, [](Confusion c) { return c.lift(); });
  }
  // clang-format on
}

Count find_best(const double* values, double sign, const double* limited, double low, double high,
                Count count) {
  const auto merit = [=](Count point) {
    const Counts limit = load(limited + point);
    const auto is_real = lane_numbers<double>() < static_cast<double>(count - point);
    return (limit >= low) & (limit <= high) & is_real ? sign * load(values + point)
                                                      : __builtin_nan("");
  };
  Counts highest = splat(-__builtin_inf());
  for (Count point = 0; point < count; point += kWidth) highest = max(highest, merit(point));
  const double best = max_lane(highest);
  for (Count point = 0; point < count; point += kWidth) {
    const std::uint64_t lanes = to_bits(merit(point) == best);
    if (lanes != 0) return point + __builtin_ctzll(lanes);
  }
  return -1;
}

constexpr MeasureKernels kTable = {evaluate, find_best};

}  // namespace

const MeasureKernels MeasureKernels::METRICORE_LEVEL = kTable;

}  // namespace metricore
