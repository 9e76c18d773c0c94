#include "bindings/scored_rows.hpp"
#include "metricore/intervals/delong.hpp"
#include "metricore/intervals/means.hpp"
#include "metricore/intervals/resampler.hpp"

namespace metricore::bindings {
namespace {

using intervals::Numbering, intervals::Resampler;

/// From None, or a pair of codes and their count.
std::optional<Numbering> numbering_from(const std::optional<py::tuple>& pair) {
  if (!pair) return std::nullopt;
  const Column codes = column_from((*pair)[0], "cluster");
  if (codes.type() != ElementType::int32) throw py::type_error("Codes must be of type int32.");
  return Numbering{codes, (*pair)[1].cast<Count>()};
}

/// A new array, after `write(data)`.
template <class Write>
py::array_t<double> written_doubles(py::array::ShapeContainer shape, const Write& write) {
  py::array_t<double> array(std::move(shape));
  double* const data = array.mutable_data();
  without_gil([&] { write(data); });
  return array;
}

void register_mean_terms(py::module_& module) {
  module.def("regression_losses", [](py::handle y_true, py::handle y_pred, int kind, double value) {
    const regression::Targets targets(matrix_from(y_true, "y_true"), matrix_from(y_pred, "y_pred"),
                                      std::nullopt);
    return written_doubles({targets.rows()}, [&](double* out) {
      intervals::write_losses(targets, {static_cast<RegressionLoss::Kind>(kind), value}, out);
    });
  });
  module.def("binary_losses", [](py::handle y_true, py::handle y_pred, int formula) {
    const Column marks = column_from(y_true, "y_true"), values = column_from(y_pred, "y_pred");
    return written_doubles({marks.size()}, [&](double* out) {
      intervals::write_losses(marks, values, static_cast<BinaryFormula>(formula), out);
    });
  });
  module.def("pool_clusters", [](py::handle values, py::handle sample_weight, py::tuple pair) {
    const Column terms = column_from(values, "terms");
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    const Numbering clusters = *numbering_from(pair);
    return written_doubles({Count{2}, clusters.count}, [&](double* out) {
      intervals::pool_clusters(terms, weights, clusters, out, out + clusters.count);
    });
  });
  module.def("spread_of_mean", [](py::handle values, py::handle less, py::handle sample_weight) {
    const Column terms = column_from(values, "terms");
    const auto baseline = optional_column_from(less, "baseline");
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    const auto [variance, rows] =
        without_gil([&] { return intervals::spread_of_mean(terms, baseline, weights); });
    return std::pair(variance, rows);
  });

  module.attr("ABSOLUTE") = int{RegressionLoss::absolute};
  module.attr("SQUARED") = int{RegressionLoss::squared};
  module.attr("PINBALL") = int{RegressionLoss::pinball};
  module.attr("ABSOLUTE_PERCENTAGE") = int{RegressionLoss::absolute_percentage};
  module.attr("SQUARED_LOG") = int{RegressionLoss::squared_log};
  module.attr("TWEEDIE") = int{RegressionLoss::tweedie};
  module.attr("LOG_LOSS") = static_cast<int>(BinaryFormula::log_loss);
  module.attr("BRIER") = static_cast<int>(BinaryFormula::squared_error);
  module.attr("HINGE") = static_cast<int>(BinaryFormula::hinge);
}

void register_resampler(py::module_& module) {
  py::class_<Resampler>(module, "Resampler")
      .def(py::init([](Count rows, py::handle cluster, std::uint64_t seed) {
        const auto clusters = optional_column_from(cluster, "cluster");
        return without_gil([&] { return Resampler(rows, clusters, seed); });
      }))
      .def("weigh",
           [](const Resampler& self, py::handle sample_weight, Count resample) {
             const auto weights = optional_column_from(sample_weight, "sample_weight");
             return written_doubles({self.rows()},
                                    [&](double* out) { self.weigh(weights, resample, out); });
           })
      .def("sum",
           [](const Resampler& self, py::handle given, const std::optional<py::tuple>& pair,
              bool by_coin, Count first, Count count) {
             const auto values = optional_column_from(given, "values");
             const auto cells = numbering_from(pair);
             const DrawLaw law = by_coin ? DrawLaw::coin : DrawLaw::poisson;
             return written_doubles({count, cells ? cells->count : 1}, [&](double* out) {
               self.sum(values, cells, law, {first, count}, out);
             });
           })
      .def("sweep", [](const Resampler& self, const py::tuple& tuple, int metric, Count count) {
        const ScoredRows rows = scored_rows_from(tuple);
        return written_doubles({count}, [&](double* out) {
          self.sweep(rows, static_cast<SweptMetric>(metric), {0, count}, out);
        });
      });
  module.attr("ROC_AUC") = static_cast<int>(SweptMetric::roc_auc);
  module.attr("AVERAGE_PRECISION") = static_cast<int>(SweptMetric::average_precision);
  module.attr("KS") = static_cast<int>(SweptMetric::ks);
}

}  // namespace

void register_intervals(py::module_ module) {
  register_mean_terms(module);
  register_resampler(module);
  module.def("delong", [](const std::vector<py::tuple>& tuples, std::optional<py::tuple> pair) {
    std::vector<ScoredRows> models;
    for (const py::tuple& tuple : tuples) models.push_back(scored_rows_from(tuple));
    if (models.empty()) throw py::value_error("DeLong's variance needs a model.");
    const auto clusters = numbering_from(pair);
    const auto found = without_gil([&] { return intervals::delong(models, clusters); });
    return std::tuple(found.aucs, found.variances, found.difference_variances, found.units);
  });
}

}  // namespace metricore::bindings
