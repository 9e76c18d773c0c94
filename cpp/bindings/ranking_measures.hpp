#pragma once

// Ranking measures from Python, and their results back to it.

#include "bindings/columns.hpp"
#include "metricore/metrics/ranking/scoring.hpp"

namespace metricore::bindings {

/// Each measure comes as a tuple of its fields, with numbers for the enumerations.
inline std::vector<ranking::QueryMeasure> ranking_measures_from(const py::list& tuples) {
  std::vector<ranking::QueryMeasure> measures;
  for (const py::handle fields : tuples) {
    const auto [kind, k, gain, ties, if_empty, caps_divisor, max_grade] =
        fields.cast<std::tuple<int, Count, int, int, double, bool, double>>();
    measures.push_back({ranking::Kind{kind}, k, ranking::Gain{gain}, ranking::Ties{ties}, if_empty,
                        caps_divisor, max_grade});
  }
  return measures;
}

template <class Values>
py::array copied_to_array(const Values& values) {
  return py::array(static_cast<py::ssize_t>(values.size()), values.data());
}

inline py::list ranking_results_to_list(const std::vector<ranking::MeasureResult>& results) {
  py::list list;
  for (const auto& [values, mean, tally] : results) {
    list.append(py::make_tuple(mean, copied_to_array(values), tally.empty, tally.tied,
                               tally.tied_at_cutoff));
  }
  return list;
}

}  // namespace metricore::bindings
