#include <atomic>

#include "bindings/columns.hpp"
#include "bindings/ranking_measures.hpp"
#include "metricore/metrics/ranking/group_auc.hpp"
#include "metricore/metrics/ranking/judgements.hpp"
#include "metricore/metrics/ranking/trec.hpp"
#include "metricore/metrics/ranking/trec_file.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::bindings {
namespace {

/// Ids as text. It keeps the strings, since their dict may change once the GIL is released.
class DictListing : public ranking::HeldListing {
 public:
  DictListing(const py::dict& queries, const std::string& name) : HeldListing(name) {
    for (const auto [query, documents] : copy_of(queries)) {
      const std::string_view query_id = text_of(query, name);
      if (!py::hasattr(documents, "keys")) {
        fail(name, "[", ranking::quoted_text(query_id),
             "] is not a dict. Map each document to a number.");
      }
      std::vector<ranking::ListedDocument> entries;
      for (const auto [document, value] : copy_of(documents)) {
        entries.push_back({text_of(document, name), PyFloat_AsDouble(value.ptr())});
        if (entries.back().value == -1 && PyErr_Occurred()) {
          PyErr_Clear();
          fail(name, "[", ranking::quoted_text(query_id), "][",
               ranking::quoted_text(entries.back().document),
               "] is not a number. Convert it to one.");
        }
      }
      // Skip a query without documents, as a file could not list one.
      if (!entries.empty()) add(query_id, std::move(entries));
    }
  }

 private:
  /// Which no other thread can change.
  static py::dict copy_of(py::handle mapping) { return py::type::of(py::dict())(mapping); }

  std::string_view text_of(py::handle id, const std::string& name) {
    if (!PyUnicode_Check(id.ptr()) && !PyIndex_Check(id.ptr())) {
      fail(name, " has a key of type ", Py_TYPE(id.ptr())->tp_name, ". Use strings or integers.");
    }
    // Not by str(), which gives the name of an enum's member, or a tensor's repr.
    PyObject* const string =
        PyUnicode_Check(id.ptr()) ? id.inc_ref().ptr() : PyNumber_ToBase(id.ptr(), 10);
    if (!string) throw py::error_already_set();
    strings_.push_back(py::reinterpret_steal<py::str>(string));
    Py_ssize_t size;
    const char* const text = PyUnicode_AsUTF8AndSize(string, &size);
    if (!text) throw py::error_already_set();
    return {text, static_cast<std::size_t>(size)};
  }

  std::vector<py::str> strings_;
};

/// Whether all rows of each group have the same integer.
bool groups_agree_on(const Groups& groups, py::handle values) {
  const Column column = column_from(values, "group");
  return without_gil([&] {
    const GroupedValues grouped(groups, column);
    const ThreadPool pool(groups.rows());
    std::vector<Scratch<Count>> buffers(pool.size());
    std::atomic<bool> agree = true;
    pool.run(groups.batches(), [&](Count batch, int worker) {
      const Count* const own = grouped.read(batch, buffers[worker]);
      // Without a loop for each group: every change must be at the start of one.
      Count changes = 0;
      for (Count row = 1, rows = groups.rows_in(batch); row < rows; ++row)
        changes += own[row] != own[row - 1];
      groups.for_each_in(batch, [&](Count, Count first, Count) {
        changes -= first > 0 && own[first] != own[first - 1];
      });
      if (changes > 0) agree = false;
    });
    return agree.load();
  });
}

void register_groups(py::module_& module) {
  py::class_<Groups>(module, "Groups")
      .def_static("of_ids",
                  [](py::handle group) {
                    const Column ids = column_from(group, "group");
                    return without_gil([&] { return Groups(ids); });
                  })
      .def_static("of_sizes",
                  [](py::handle sizes, Count rows) {
                    return Groups::of_sizes(column_from(sizes, "group_sizes"), rows);
                  })
      .def_static("of_matrix",
                  [](py::handle values, std::string_view name) {
                    return Groups::of_matrix(matrix_from(values, name));
                  })
      .def("__len__", &Groups::size)
      .def("agree_on", &groups_agree_on)
      .def("starts", [](const Groups& groups) { return copied_to_array(groups.starts()); })
      .def("ids", [](const Groups& groups) {
        std::vector<Number> ids(groups.size());
        for (Count group = 0; group < groups.size(); ++group) ids[group] = groups.id(group);
        return ids;
      });
}

void register_fixed_sides(py::module_& module) {
  using ranking::GroupedLabels, ranking::Judgements;
  py::class_<Judgements>(module, "Judgements")
      .def(py::init([](const Groups& queries, py::handle relevance, py::handle sample_weight,
                       py::handle document) {
             const Matrix grades = matrix_from(relevance, "relevance");
             const auto weights = optional_column_from(sample_weight, "sample_weight");
             const auto documents = optional_column_from(document, "document");
             return without_gil([&] { return Judgements(queries, grades, weights, documents); });
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def("weights", [](const Judgements& self) { return copied_to_array(self.weights()); })
      .def("score", [](const Judgements& self, py::handle y_score, const py::list& tuples,
                       bool by_document) {
        const Matrix scores = matrix_from(y_score, "y_score");
        const auto measures = ranking_measures_from(tuples);
        return ranking_results_to_list(
            without_gil([&] { return self.score(scores, measures, by_document); }));
      });

  py::class_<GroupedLabels>(module, "GroupedLabels")
      .def(py::init([](const Groups& groups, py::handle y_true, std::optional<Number> positive,
                       Number negative, py::handle sample_weight) {
             const BinaryLabels labels{column_from(y_true, "y_true"), positive, negative};
             const auto weights = optional_column_from(sample_weight, "sample_weight");
             return without_gil([&] { return GroupedLabels(groups, labels, weights); });
           }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 6>())
      .def("auc", [](const GroupedLabels& self, py::handle y_score, int weighting) {
        const Column scores = column_from(y_score, "y_score");
        const ranking::GroupAuc result =
            without_gil([&] { return self.auc(scores, ranking::GroupWeighting{weighting}); });
        return py::make_tuple(result.mean, copied_to_array(result.values),
                              copied_to_array(result.weights), result.skipped);
      });
}

void register_listings(py::module_& module) {
  using ranking::Listing, ranking::TrecFile, ranking::TrecFormat;
  py::class_<Listing>(module, "Listing")
      .def("__len__", &Listing::size)
      .def("query_count", [](const Listing& self) { return self.queries().size(); })
      .def("queries",
           [](const Listing& self) {
             py::list ids;
             for (const std::string_view id : self.queries()) ids.append(py::bytes(id));
             return ids;
           })
      .def("looks_like_grades",
           [](const Listing& self) { return without_gil([&] { return looks_like_grades(self); }); })
      .def("looks_like_ranks",
           [](const Listing& self) { return without_gil([&] { return looks_like_ranks(self); }); });
  py::class_<DictListing, Listing>(module, "DictListing").def(py::init<py::dict, std::string>());
  py::class_<TrecFile, Listing>(module, "TrecFile")
      .def(py::init([](const py::array_t<std::uint8_t, py::array::c_style>& bytes, std::string name,
                       bool is_run) {
             const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
             const TrecFormat format = is_run ? TrecFormat::run : TrecFormat::qrels;
             return without_gil([&] { return std::make_unique<TrecFile>(name, text, format); });
           }),
           py::arg("bytes").noconvert(), py::arg("name"), py::arg("is_run"), py::keep_alive<1, 2>())
      .def("long_lines", &TrecFile::long_lines)
      .def("inferred", &TrecFile::inferred);

  module.def("queries_in_run", [](const Listing& qrels, const Listing& run) {
    return copied_to_array(without_gil([&] { return queries_in_run(qrels, run); }));
  });
  module.def("evaluate_trec", [](const Listing& qrels, const Listing& run,
                                 const py::array_t<std::uint8_t, py::array::c_style>& is_scored,
                                 Count most_documents, double relevance_level,
                                 bool ignores_identical_ids, const py::list& tuples) {
    const auto measures = ranking_measures_from(tuples);
    const std::span<const std::uint8_t> scored(is_scored.data(), is_scored.size());
    const ranking::TrecRules rules = {most_documents, relevance_level, ignores_identical_ids};
    const ranking::TrecResult result =
        without_gil([&] { return evaluate_trec(qrels, run, scored, rules, measures); });
    return py::make_tuple(copied_to_array(result.documents),
                          ranking_results_to_list(result.measures), result.matches,
                          result.identical_ids, result.fractions);
  });
}

}  // namespace

void register_recommenders(py::module_& module);

void register_ranking(py::module_ module) {
  register_groups(module);
  register_fixed_sides(module);
  register_listings(module);
  register_recommenders(module);
}

}  // namespace metricore::bindings
