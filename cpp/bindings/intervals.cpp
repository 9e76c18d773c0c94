#include "bindings/formulas.hpp"
#include "bindings/scored_rows.hpp"
#include "metricore/analysis/intervals/delong.hpp"
#include "metricore/analysis/intervals/means.hpp"
#include "metricore/analysis/intervals/ranged_placements.hpp"
#include "metricore/analysis/intervals/resampler.hpp"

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
  module.def("binary_losses", [](py::handle y_true, py::handle y_pred, py::handle name) {
    const BinaryFormula formula = binary_formula_from(name);
    const Column marks = column_from(y_true, "y_true"), values = column_from(y_pred, "y_pred");
    return written_doubles(
        {marks.size()}, [&](double* out) { intervals::write_losses(marks, values, formula, out); });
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
    const auto [mean, squares, skew] =
        without_gil([&] { return intervals::spread_of_mean(terms, baseline, weights); });
    return std::tuple(mean, squares, skew);
  });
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
      .def("sweep",
           [](const Resampler& self, const py::tuple& tuple, py::handle metric, Count count) {
             const SweepFormula formula = sweep_formula_from(metric);
             const ScoredRows rows = scored_rows_from(tuple);
             return written_doubles(
                 {count}, [&](double* out) { self.sweep(rows, formula, {0, count}, out); });
           });
}

void register_delong(py::module_& module) {
  static constexpr auto as_tuple = [](const intervals::InfluenceSums& sums) {
    return std::tuple(sums.units, sums.of_aucs, sums.of_differences);
  };
  module.def("delong", [](const std::vector<py::tuple>& tuples, std::optional<py::tuple> pair) {
    std::vector<ScoredRows> models;
    for (const py::tuple& tuple : tuples) models.push_back(scored_rows_from(tuple));
    if (models.empty()) throw py::value_error("DeLong's variance needs a model.");
    const auto clusters = numbering_from(pair);
    const auto found = without_gil([&] { return intervals::delong(models, clusters); });
    return std::pair(found.aucs, as_tuple(found.sums));
  });
  module.def("sum_influences_by_unit", [](const std::vector<py::tuple>& tuples) {
    std::vector<intervals::RowInfluences> models;
    for (const py::tuple& own : tuples) {
      models.push_back({column_from(own[0], "influences"), column_from(own[1], "y_true"),
                        *numbering_from(own[2].cast<py::tuple>())});
    }
    if (models.empty()) throw py::value_error("DeLong's variance needs a model.");
    return as_tuple(without_gil([&] { return intervals::sum_influences_by_unit(models); }));
  });
  module.def("find_score_ranges", [](py::handle y_score, py::handle given) {
    const Column scores = column_from(y_score, "y_score"), borders = column_from(given, "borders");
    py::array_t<std::int32_t> ranges(scores.size());
    std::int32_t* const out = ranges.mutable_data();
    without_gil([&] { intervals::find_score_ranges(scores, borders, out); });
    return ranges;
  });
  module.def("pairs_won", [](const py::tuple& tuple) {
    const ScoredRows rows = scored_rows_from(tuple);
    return written_doubles({rows.size()},
                           [&](double* out) { intervals::write_pairs_won(rows, out); });
  });
}

}  // namespace

void register_intervals(py::module_ module) {
  register_mean_terms(module);
  register_resampler(module);
  register_delong(module);
}

}  // namespace metricore::bindings
