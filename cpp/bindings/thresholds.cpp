#include "bindings/formulas.hpp"
#include "bindings/scored_rows.hpp"
#include "metricore/metrics/thresholds/many_columns.hpp"
#include "metricore/metrics/thresholds/pair_weights.hpp"
#include "metricore/metrics/thresholds/trapezoid.hpp"
#include "metricore/primitives/two_classes.hpp"

namespace metricore::bindings {
namespace {

ColumnScore swept_score(const ScoredRows& rows, const SweepFormula& formula) {
  const auto sweep = sweep_for(rows, {&formula, 1});
  const double value = sum_formulas(*sweep, {&formula, 1})[0].finish(formula, sweep->whole());
  return {value, sweep->totals().tp};
}

ColumnScore roc_auc_of(const ScoredRows& rows, double max_fpr) {
  if (max_fpr == 1 && !rows.weights) {
    const PairCount pairs = count_pairs(rows);
    return {pairs.area().auc, static_cast<double>(pairs.positives)};
  }
  if (const auto pairs = max_fpr == 1 ? weigh_pairs(rows) : std::nullopt) {
    return {pairs->area().auc, pairs->positives};
  }
  return swept_score(rows, {.kind = SweepFormula::roc_auc, .high = max_fpr});
}

ColumnScore average_precision_of(const ScoredRows& rows) {
  return swept_score(rows, {SweepFormula::average_precision});
}

/// AUC up to `max_fpr`, or average precision where there is none.
BinaryMetric binary_metric(std::optional<double> max_fpr) {
  if (!max_fpr) return average_precision_of;
  return [=](const ScoredRows& rows) { return roc_auc_of(rows, *max_fpr); };
}

py::array values_and_positives(const std::vector<ColumnScore>& scores) {
  return py::array_t<double>({std::ssize(scores), py::ssize_t{2}}, &scores.data()->value);
}

void register_binary_scores(py::module_& module) {
  module.def("require_two_classes", [](py::handle y_true) {
    BinaryLabels{column_from(y_true, "y_true"), {}, {}}.require_valid();
  });
  module.def("roc_auc", [](const py::tuple& tuple, double max_fpr) {
    const ScoredRows rows = scored_rows_from(tuple);
    return without_gil([&] { return roc_auc_of(rows, max_fpr).value; });
  });
  module.def("plain_roc_auc", [](py::handle y_true, py::handle y_score) {
    const Column labels = column_from(y_true, "y_true"), scores = column_from(y_score, "y_score");
    return without_gil([&] {
      const auto [lower, higher] = first_two_classes(labels);
      return count_pairs({{labels, higher, lower}, scores, std::nullopt}).area().auc;
    });
  });
  module.def("sweep_metrics", [](const py::tuple& tuple, py::handle sequence) {
    const ScoredRows rows = scored_rows_from(tuple);
    const std::vector<SweepFormula> formulas = sweep_formulas_from(sequence);
    return without_gil_if_long(rows.size(), [&] { return sweep_metrics(rows, formulas); });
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
  module.def("one_vs_one_sums", [](py::handle y_true, py::handle y_score, Count first,
                                   Count classes, bool by_prevalence) {
    const Column codes = column_from(y_true, "y_true");
    const Matrix scores = matrix_from(y_score, "y_score");
    return without_gil(
        [&] { return one_vs_one_sums(codes, scores, first, classes, by_prevalence); });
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
