#include "bindings/scored_rows.hpp"
#include "metricore/primitives/two_classes.hpp"
#include "metricore/thresholds/areas.hpp"
#include "metricore/thresholds/many_columns.hpp"
#include "metricore/thresholds/operating_points.hpp"
#include "metricore/thresholds/pair_weights.hpp"
#include "metricore/thresholds/trapezoid.hpp"

namespace metricore::bindings {
namespace {

ColumnScore roc_auc_of(const ScoredRows& rows, double max_fpr) {
  if (max_fpr == 1 && !rows.weights) {
    const PairCount pairs = count_pairs(rows);
    return {pairs.area().auc, static_cast<double>(pairs.positives)};
  }
  if (const auto pairs = max_fpr == 1 ? weigh_pairs(rows) : std::nullopt) {
    return {pairs->area().auc, pairs->positives};
  }
  const auto sweep = sweep_once(rows);
  return {max_fpr == 1 ? roc_area(*sweep).auc : partial_roc_auc(*sweep, max_fpr),
          sweep->totals().tp};
}

ColumnScore average_precision_of(const ScoredRows& rows) {
  const auto sweep = sweep_once(rows);
  return {average_precision(*sweep), sweep->totals().tp};
}

/// AUC up to `max_fpr`, or average precision where there is none.
BinaryMetric binary_metric(std::optional<double> max_fpr) {
  if (!max_fpr) return average_precision_of;
  return [=](const ScoredRows& rows) { return roc_auc_of(rows, *max_fpr); };
}

py::array values_and_positives(const std::vector<ColumnScore>& scores) {
  return py::array_t<double>({std::ssize(scores), py::ssize_t{2}}, &scores.data()->value);
}

template <class Metric>
double on_scored_rows(const py::tuple& tuple, const Metric& metric) {
  const ScoredRows rows = scored_rows_from(tuple);
  return without_gil([&] { return metric(rows); });
}

void register_binary_scores(py::module_& module) {
  module.def("require_two_classes", [](py::handle y_true) {
    BinaryLabels{column_from(y_true, "y_true"), {}, {}}.require_valid();
  });
  module.def("roc_auc", [](const py::tuple& tuple, double max_fpr) {
    return on_scored_rows(tuple, [=](const auto& rows) { return roc_auc_of(rows, max_fpr).value; });
  });
  module.def("plain_roc_auc", [](py::handle y_true, py::handle y_score) {
    const Column labels = column_from(y_true, "y_true"), scores = column_from(y_score, "y_score");
    return without_gil([&] {
      const auto [lower, higher] = first_two_classes(labels);
      return count_pairs({{labels, higher, lower}, scores, std::nullopt}).area().auc;
    });
  });
  module.def("gini", [](const py::tuple& tuple) {
    return on_scored_rows(tuple, [](const auto& rows) { return roc_area(rows).gini; });
  });
  module.def("ks", [](const py::tuple& tuple) {
    return on_scored_rows(tuple, [](const auto& rows) { return ks_statistic(rows); });
  });
  module.def("average_precision", [](const py::tuple& tuple) {
    return on_scored_rows(tuple, [](const auto& rows) { return average_precision_of(rows).value; });
  });
  module.def("trapezoid_area", [](py::handle x_values, py::handle y_values) {
    const Column x = column_from(x_values, "x"), y = column_from(y_values, "y");
    return without_gil([&] { return trapezoid_area(x, y); });
  });
}

void register_column_scores(py::module_& module) {
  module.def("score_each_class",
             [](py::handle y_true, const std::vector<std::optional<Number>>& classes,
                py::handle y_score, py::handle sample_weight, std::optional<double> max_fpr) {
               const Column labels = column_from(y_true, "y_true");
               const Matrix scores = matrix_from(y_score, "y_score");
               const auto weights = optional_column_from(sample_weight, "sample_weight");
               return values_and_positives(without_gil([&] {
                 return score_each_class(labels, classes, scores, weights, binary_metric(max_fpr));
               }));
             });
  module.def("score_each_label", [](py::handle y_true, std::optional<Number> positive,
                                    Number negative, py::handle y_score, py::handle sample_weight,
                                    std::optional<double> max_fpr) {
    const Matrix labels = matrix_from(y_true, "y_true");
    const Matrix scores = matrix_from(y_score, "y_score");
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    return values_and_positives(without_gil([&] {
      return score_each_label(labels, positive, negative, scores, weights, binary_metric(max_fpr));
    }));
  });
  module.def("one_vs_one_auc", [](py::handle y_true, py::handle y_score, bool by_prevalence) {
    const Column codes = column_from(y_true, "y_true");
    const Matrix scores = matrix_from(y_score, "y_score");
    return without_gil([&] { return one_vs_one_auc(codes, scores, by_prevalence); });
  });
  module.def("require_unit_row_sums", [](py::handle y_score, double tolerance) {
    const Matrix scores = matrix_from(y_score, "y_score");
    without_gil([&] { require_unit_row_sums(scores, tolerance); });
  });
}

}  // namespace

void register_sweep(py::module_&);

void register_thresholds(py::module_ module) {
  register_binary_scores(module);
  register_column_scores(module);
  register_sweep(module);
}

}  // namespace metricore::bindings
