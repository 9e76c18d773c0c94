#include "bindings/ranking_measures.hpp"
#include "metricore/metrics/ranking/batch_reading.hpp"
#include "metricore/metrics/ranking/catalogue.hpp"
#include "metricore/metrics/ranking/top_k.hpp"

namespace metricore::bindings {
namespace {

/// From the tuple (starts, items, values).
ranking::ItemRows item_rows_from(const py::tuple& parts, std::string_view name) {
  return {column_from(parts[0], name), column_from(parts[1], name), column_from(parts[2], name)};
}

/// Empty for None.
std::vector<double> user_weights_from(py::handle sample_weight, Count users) {
  const auto weights = optional_column_from(sample_weight, "sample_weight");
  if (!weights) return {};
  if (weights->size() != users) fail_on_changed_input();
  return ranking::read_weights(*weights);
}

py::tuple evaluate_lists(const py::tuple& relevant, const py::tuple& exclude, py::handle lists,
                         py::handle sample_weight, const py::list& tuples, Count shown_places) {
  const auto truth = item_rows_from(relevant, "relevant"),
             seen = item_rows_from(exclude, "exclude");
  const Matrix recommended = matrix_from(lists, "recommended");
  const Count users = recommended.rows();
  const auto weights = user_weights_from(sample_weight, users);
  const auto measures = ranking_measures_from(tuples);
  py::array_t<Count> items({users, shown_places}), lengths(users), excluded_relevant(users);
  const ranking::ShownLists shown = {shown_places, items.mutable_data(), lengths.mutable_data(),
                                     excluded_relevant.mutable_data()};
  const auto results = without_gil([&] {
    const double* const shares = weights.empty() ? nullptr : weights.data();
    return evaluate_top_k(truth, seen, recommended, shares, measures, shown);
  });
  return py::make_tuple(ranking_results_to_list(results), items, lengths, excluded_relevant);
}

auto start_catalogue(Count users, Count items, const py::tuple& relevant, const py::tuple& exclude,
                     const py::list& measures, const std::vector<std::pair<Count, bool>>& coverages,
                     const py::array_t<Count>& duplicates) {
  ranking::CatalogueTask task = {users,
                                 items,
                                 item_rows_from(relevant, "relevant"),
                                 item_rows_from(exclude, "exclude"),
                                 ranking_measures_from(measures),
                                 {},
                                 {}};
  for (const auto& [k, shows_lower_ids] : coverages) task.coverages.push_back({k, shows_lower_ids});
  for (py::ssize_t at = 0; at < duplicates.shape(0); ++at) {
    task.duplicates.push_back({duplicates.at(at, 0), duplicates.at(at, 1)});
  }
  return std::make_unique<ranking::CatalogueRanking>(std::move(task));
}

py::tuple finish_catalogue(ranking::CatalogueRanking& self, py::handle sample_weight) {
  const auto weights = user_weights_from(sample_weight, self.users());
  const ranking::CatalogueResult result =
      without_gil([&] { return self.finish(weights.empty() ? nullptr : weights.data()); });
  py::list coverages;
  for (const ranking::ShownItems& shown : result.coverages) {
    coverages.append(py::make_tuple(shown.count(), shown.tied()));
  }
  return py::make_tuple(ranking_results_to_list(result.measures), coverages,
                        copied_to_array(result.lengths), copied_to_array(result.excluded_relevant));
}

}  // namespace

void register_recommenders(py::module_& module) {
  using ranking::CatalogueRanking;
  module.def("evaluate_top_k", &evaluate_lists);
  py::class_<CatalogueRanking>(module, "CatalogueRanking")
      .def(py::init(&start_catalogue), py::keep_alive<1, 4>(), py::keep_alive<1, 5>())
      .def("workers", &CatalogueRanking::workers)
      .def("add",
           [](CatalogueRanking& self, Count first, py::handle scores, py::handle rows,
              std::optional<int> worker) {
             const Matrix block = matrix_from(scores, "scores");
             const Column row_of_user = column_from(rows, "rows");
             without_gil([&] { self.add(first, block, row_of_user, worker); });
           })
      .def("finish", &finish_catalogue);
}

}  // namespace metricore::bindings
