#include "bindings/columns.hpp"
#include "metricore/metrics/dense_ranking/label_measures.hpp"
#include "metricore/metrics/dense_ranking/row_sums.hpp"

namespace metricore::bindings {
namespace {

/// Sparse labels come as the tuple (indptr, indices, data, columns).
ranking::DenseLists::Gains relevant_labels_from(py::handle y_true) {
  if (!py::isinstance<py::tuple>(y_true)) return matrix_from(y_true, "y_true");
  const auto parts = py::reinterpret_borrow<py::tuple>(y_true);
  return ranking::SparseRows{column_from(parts[0], "y_true"), column_from(parts[1], "y_true"),
                             column_from(parts[2], "y_true"), parts[3].cast<Count>()};
}

auto mean_gain_measure(decltype(&ranking::sum_dcg) sum) {
  return [sum](py::handle y_true, py::handle y_score, py::handle sample_weight, Count depth,
               bool ignore_ties) {
    using enum ranking::Ties;
    const Matrix gains = matrix_from(y_true, "y_true"), scores = matrix_from(y_score, "y_score");
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    return without_gil([&] {
      return sum(gains, scores, weights, depth, ignore_ties ? reversed_input : average).mean(0);
    });
  };
}

auto mean_label_measure(auto sum, auto... measure) {
  return [=](py::handle y_true, py::handle y_score, py::handle sample_weight) {
    const auto labels = relevant_labels_from(y_true);
    const Matrix scores = matrix_from(y_score, "y_score");
    const auto weights = optional_column_from(sample_weight, "sample_weight");
    return without_gil([&] { return sum(labels, scores, weights, measure...).mean(0); });
  };
}

}  // namespace

void register_dense_ranking(py::module_ module) {
  module.def("dcg", mean_gain_measure(ranking::sum_dcg));
  module.def("ndcg", mean_gain_measure(ranking::sum_ndcg));
  module.def("coverage", mean_label_measure(ranking::sum_coverage));
  module.def("average_precision",
             mean_label_measure(ranking::sum_label_measure, ranking::label_average_precision));
  module.def("misordered_share",
             mean_label_measure(ranking::sum_label_measure, ranking::misordered_share));
}

}  // namespace metricore::bindings
