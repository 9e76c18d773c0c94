#include "bindings/formulas.hpp"
#include "bindings/scored_rows.hpp"
#include "metricore/columns/checks.hpp"
#include "metricore/metrics/thresholds/areas.hpp"
#include "metricore/metrics/thresholds/curves.hpp"
#include "metricore/metrics/thresholds/operating_points.hpp"
#include "metricore/metrics/thresholds/score_keys.hpp"

namespace metricore::bindings {
namespace {

using TpAndFp = std::pair<double, double>;

constexpr Named<Thinning::Rule> kThinningNames[] = {
    {"keep_all", Thinning::keep_all},
    {"drop_even_steps", Thinning::drop_even_steps},
    {"drop_flat_recall", Thinning::drop_flat_recall},
};

Measure measure_named(py::handle name, double fp_weight, double fn_weight) {
  return {value_named(name, kMeasureNames), fp_weight, fn_weight};
}

py::tuple trace_curve(const KeptSweep& sweep, const std::vector<Measure>& measures, py::handle rule,
                      std::optional<Count> max_points, bool keeps_highest_score, bool widened,
                      bool reversed) {
  const bool is_limited = max_points && *max_points <= sweep.point_count();
  const Thinning thinning = is_limited ? Curve::at_most(sweep, *max_points)
                                       : Thinning{value_named(rule, kThinningNames), {}};
  const Curve curve =
      without_gil([&] { return Curve(sweep, thinning, keeps_highest_score && !is_limited); });

  py::list arrays;
  std::vector<Curve::Axis> axes;
  for (const Measure& measure : measures) {
    py::array_t<double> values(curve.size());
    axes.push_back({measure, values.mutable_data()});
    arrays.append(values);
  }
  const py::dtype dtype =
      with_score_type(widened ? ElementType::float64 : sweep.score_type(),
                      []<class Score>(Score) { return py::dtype::of<Score>(); });
  py::array thresholds(dtype, py::array::ShapeContainer{curve.size()});
  void* const out = thresholds.mutable_data();
  without_gil([&] { curve.write(axes, out, widened, reversed); });
  return py::make_tuple(arrays, thresholds);
}

/// (value, threshold or None for the origin, tp, fp), or None.
std::optional<std::tuple<double, std::optional<Number>, double, double>> best_point(
    const KeptSweep& sweep, const Measure& goal, std::optional<Measure> limited, double low,
    double high) {
  std::optional<Constraint> constraint;
  if (limited) constraint = {*limited, low, high};
  const std::optional<BestPoint> best = find_best(sweep, goal, constraint);
  if (!best) return std::nullopt;
  std::optional<Number> threshold;
  if (best->key) threshold = score_of(*best->key, sweep.score_type());
  return std::tuple(best->value, threshold, best->flagged.tp, best->flagged.fp);
}

TpAndFp as_tp_and_fp(Flagged flagged) { return {flagged.tp, flagged.fp}; }

}  // namespace

void register_sweep(py::module_& module) {
  py::class_<Measure>(module, "Measure")
      .def(py::init(&measure_named), py::arg(), py::arg("fp_weight") = 1, py::arg("fn_weight") = 1)
      .def("of", [](const Measure& self, double tp, double fp, double fn, double tn) {
        return measure_at(self, {tp, fp}, {tp + fn, fp + tn});
      });

  using Self = const KeptSweep&;
  const py::call_guard<GilReleased> released;
  py::class_<KeptSweep>(module, "Sweep")
      .def(py::init([](const py::tuple& tuple) {
        const ScoredRows rows = scored_rows_from(tuple);
        return without_gil([&] { return KeptSweep::of(rows); });
      }))
      .def("totals", [](Self self) { return as_tp_and_fp(self.totals()); })
      .def("point_count", &KeptSweep::point_count)
      .def("has_negative_weights", [](Self self) { return self.whole().has_negative_weights; })
      .def("value",
           [](Self self, py::handle tuple) {
             const SweepFormula formula = sweep_formula_from(tuple);
             return without_gil([&] { return sweep_metrics(self, {&formula, 1})[0]; });
           })
      .def(
          "interpolated_average_precision",
          [](Self self, int levels) { return interpolated_average_precision(self, levels); },
          released)
      .def(
          "flagged_at",
          [](Self self, Number threshold) { return as_tp_and_fp(flagged_at(self, threshold)); },
          released)
      .def("flagged_by_parts",
           [](Self self, Count parts) {
             const auto flagged = without_gil([&] { return flagged_by_parts(self, parts); });
             return py::array_t<double>({parts, Count{2}}, &flagged.data()->tp);
           })
      .def("best_point", &best_point, released)
      .def("curve", &trace_curve);
}

}  // namespace metricore::bindings
