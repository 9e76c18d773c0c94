#include "metricore/engine/scorer.hpp"

#include <atomic>

#include "bindings/formulas.hpp"
#include "metricore/runtime/thread_pool.hpp"

namespace metricore::bindings {
namespace {

using engine::Scorer;

/// Pairs of a family and its description of a metric.
using FormulaPairs = std::vector<std::pair<std::string, py::object>>;

engine::Formula formula_from(std::string_view family, const py::object& description) {
  if (family == "sweep") return sweep_formula_from(description);
  if (family == "binary") return binary_formula_from(description);
  const auto [name, parameter] = description.cast<std::pair<py::object, double>>();
  if (family == "regression") {
    return engine::Regression{value_named(name, engine::kRegressionKindNames), parameter};
  }
  if (family != "error" && family != "root_error") fail("The core knows no '", family, "'.");
  return engine::MeanError{regression_loss_from(name, parameter), family == "root_error"};
}

/// A scorer with its truth, which it keeps alive.
class BoundScorer {
 public:
  BoundScorer(const FormulaPairs& formulas, py::object y_true, py::object sample_weight)
      : scorer_(look_up(formulas)),
        truth_{column_from(y_true, "y_true"), optional_column_from(sample_weight, "sample_weight")},
        owners_{std::move(y_true), std::move(sample_weight)} {
    require_rows(truth_.values);
    if (truth_.weights) require_same_length(truth_.values, *truth_.weights);
  }

  /// The value of a scorer of one formula. It takes anything, and gives NaN for all but an ndarray.
  double score_one(py::handle y_pred) const {
    if (scorer_.size() != 1 || !is_plain_column(y_pred)) return NAN;
    const Column predictions = column_from(y_pred, "y_pred");
    double value;
    without_gil_if_long(predictions.size(), [&] { scorer_.score(truth_, predictions, &value); });
    return value;
  }

  std::vector<double> score(py::handle y_pred) const {
    const Column predictions = column_from(y_pred, "y_pred");
    std::vector<double> values(scorer_.size());
    without_gil([&] { scorer_.score(truth_, predictions, values.data()); });
    return values;
  }

  py::array score_columns(const py::array& matrix) const {
    const Matrix candidates = matrix_from(matrix, "candidates");
    return table(candidates.columns(),
                 [&](double* values) { scorer_.score_columns(truth_, candidates, values); });
  }

  /// (values, caveats).
  py::tuple score_slices(const py::array& y_pred,
                         const py::array_t<Count, py::array::c_style>& given) const {
    const std::vector<Count> borders(given.data(), given.data() + given.size());
    const Column predictions = column_from(y_pred, "y_pred");
    require_same_length(truth_.values, predictions);
    const auto is_array = [](py::handle owner) {
      return owner.is_none() || is_plain_column(owner);
    };
    if (borders.size() < 2 || borders.front() != 0 || borders.back() != predictions.size() ||
        !std::ranges::is_sorted(borders) || !std::ranges::all_of(owners_, is_array)) {
      fail("Slices need plain arrays, and borders that rise from 0 to the number of rows.");
    }
    const Count slices = std::ssize(borders) - 1;
    py::array_t<Count> caveats({slices, scorer_.size()});
    Count* const first_caveat = caveats.mutable_data();
    const py::array scores = table(slices, [&](double* values) {
      scorer_.score_slices(truth_, predictions, borders, values, first_caveat);
    });
    return py::make_tuple(scores, caveats);
  }

 private:
  static Scorer look_up(const FormulaPairs& pairs) {
    std::vector<engine::Formula> formulas;
    for (const auto& [family, metric] : pairs) formulas.push_back(formula_from(family, metric));
    return Scorer(std::move(formulas));
  }

  py::array table(Count rows, const auto& fill) const {
    py::array_t<double> values({rows, scorer_.size()});
    double* const first = values.mutable_data();
    without_gil([&] { fill(first); });
    return values;
  }

  Scorer scorer_;
  engine::Truth truth_;
  std::array<py::object, 2> owners_;
};

/// Whether each row is positive, as bits. Throws on a third class.
ForeignColumn mark_positives(py::handle y_true, std::optional<Number> positive, Number negative) {
  const BinaryLabels labels{column_from(y_true, "y_true"), positive, negative};
  require_rows(labels.column);
  const Count rows = labels.column.size();
  const auto words = std::make_shared<Scratch<std::uint64_t>>(ceil_div(rows, 64));
  without_gil([&] {
    std::atomic<bool> valid = true;
    for_each_block(rows, [&](Count begin, Count count) {
      if (!labels.read(begin, count, words->data() + begin / 64)) valid = false;
    });
    if (!valid) labels.require_valid(), fail_on_changed_input();
  });
  return {ElementType::bit, {{reinterpret_cast<const std::byte*>(words->data()), 0, rows}}, words};
}

}  // namespace

void register_slices(py::module_&);

void register_named(py::module_ module) {
  py::class_<BoundScorer>(module, "Scorer")
      .def(py::init<const FormulaPairs&, py::object, py::object>())
      .def("score_one", &BoundScorer::score_one)
      .def("score", &BoundScorer::score)
      .def("score_columns", &BoundScorer::score_columns)
      .def("score_slices", &BoundScorer::score_slices);
  module.def("mark_positives", &mark_positives);
  register_slices(module);
}

}  // namespace metricore::bindings
