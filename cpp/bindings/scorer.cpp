#include "metricore/named/scorer.hpp"

#include <atomic>
#include <map>

#include "bindings/columns.hpp"
#include "metricore/runtime/team.hpp"

namespace metricore::bindings {
namespace {

using named::Scorer;

// Releasing the GIL costs as much as scoring this many rows would let others gain.
constexpr Count kRowsUnderGil = 512;

named::Formula formula_named(const std::string& name, double parameter) {
  using enum named::ThresholdMetric;
  const auto mean = [=](RegressionLoss::Kind kind, bool takes_root = false) {
    return named::MeanError{{kind, parameter}, takes_root};
  };
  const std::map<std::string, named::Formula> formulas = {
      {"roc_auc", roc_auc},
      {"gini", gini},
      {"average_precision", average_precision},
      {"ks", ks},
      {"log_loss", BinaryFormula::log_loss},
      {"brier_score", BinaryFormula::squared_error},
      {"absolute", mean(RegressionLoss::absolute)},
      {"squared", mean(RegressionLoss::squared)},
      {"root_squared", mean(RegressionLoss::squared, true)},
      {"absolute_percentage", mean(RegressionLoss::absolute_percentage)},
      {"squared_log", mean(RegressionLoss::squared_log)},
      {"root_squared_log", mean(RegressionLoss::squared_log, true)},
      {"pinball", mean(RegressionLoss::pinball)},
      {"tweedie", mean(RegressionLoss::tweedie)},
  };
  return formulas.at(name);
}

/// A scorer with its truth, which it keeps alive.
class BoundScorer {
 public:
  BoundScorer(const std::vector<std::pair<std::string, double>>& formulas, py::object y_true,
              py::object sample_weight)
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
    const auto score = [&] { scorer_.score(truth_, predictions, &value); };
    predictions.size() <= kRowsUnderGil ? score() : without_gil(score);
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

  py::array score_slices(const py::array& y_pred, const std::vector<Count>& borders) const {
    const Column predictions = column_from(y_pred, "y_pred");
    require_same_length(truth_.values, predictions);
    const auto is_array = [](py::handle owner) {
      return owner.is_none() || is_plain_column(owner);
    };
    if (borders.size() < 2 || borders.front() != 0 || borders.back() != predictions.size() ||
        !std::ranges::is_sorted(borders) || !std::ranges::all_of(owners_, is_array)) {
      refuse("Slices need plain arrays, and borders that rise from 0 to the number of rows.");
    }
    return table(std::ssize(borders) - 1, [&](double* values) {
      scorer_.score_slices(truth_, predictions, borders, values);
    });
  }

 private:
  static Scorer look_up(const std::vector<std::pair<std::string, double>>& names) {
    std::vector<named::Formula> formulas;
    for (const auto& [name, parameter] : names) formulas.push_back(formula_named(name, parameter));
    return Scorer(std::move(formulas));
  }

  /// No subclass, since a masked array is one.
  static bool is_plain_column(py::handle values) {
    if (Py_TYPE(values.ptr()) != py::detail::npy_api::get().PyArray_Type_) return false;
    const auto array = py::reinterpret_borrow<py::array>(values);
    const char kind = array.dtype().kind();
    return array.ndim() == 1 && array.itemsize() <= 8 &&
           (kind == 'f' || kind == 'i' || kind == 'u' || kind == 'b');
  }

  py::array table(Count rows, const auto& fill) const {
    py::array_t<double> values({rows, scorer_.size()});
    double* const first = values.mutable_data();
    without_gil([&] { fill(first); });
    return values;
  }

  Scorer scorer_;
  named::Truth truth_;
  std::array<py::object, 2> owners_;
};

/// Whether each row is positive, as bits. Refuses a third class.
ForeignColumn mark_positives(py::handle y_true, std::optional<Number> positive, Number negative) {
  const BinaryLabels labels{column_from(y_true, "y_true"), positive, negative};
  require_rows(labels.column);
  const Count rows = labels.column.size();
  const auto words = std::make_shared<Scratch<std::uint64_t>>(ceil_div(rows, 64));
  without_gil([&] {
    std::atomic<bool> valid = true;
    Team(rows).run_spans(rows, 32 * kBlockRows, [&](Count begin, Count end, int) {
      for (; begin < end; begin += kBlockRows) {
        const Count count = std::min(kBlockRows, end - begin);
        if (!labels.read(begin, count, words->data() + begin / 64)) valid = false;
      }
    });
    if (!valid) labels.require_valid(), refuse_changed_input();
  });
  return {ElementType::bit, {{reinterpret_cast<const std::byte*>(words->data()), 0, rows}}, words};
}

}  // namespace

void register_slices(py::module_&);

void register_named(py::module_ module) {
  py::class_<BoundScorer>(module, "Scorer")
      .def(py::init<const std::vector<std::pair<std::string, double>>&, py::object, py::object>())
      .def("score_one", &BoundScorer::score_one)
      .def("score", &BoundScorer::score)
      .def("score_columns", &BoundScorer::score_columns)
      .def("score_slices", &BoundScorer::score_slices);
  module.def("mark_positives", &mark_positives);
  register_slices(module);
}

}  // namespace metricore::bindings
