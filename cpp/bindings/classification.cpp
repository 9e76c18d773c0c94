#include <cstring>

#include "bindings/labels.hpp"
#include "metricore/metrics/classification/class_counts.hpp"
#include "metricore/metrics/classification/decisions.hpp"
#include "metricore/metrics/classification/indicators.hpp"
#include "metricore/metrics/classification/ratios.hpp"

namespace metricore::bindings {
namespace {

/// A row per class: tn, fp, fn, tp.
using OutcomeArray = py::array_t<double, py::array::c_style | py::array::forcecast>;
static_assert(sizeof(Outcomes) == 4 * sizeof(double));

/// Above this, the cost of a few more calls from Python no longer shows.
constexpr Count kMostRowsInOneCall = 32'768;

OutcomeArray outcome_array(const std::vector<Outcomes>& outcomes) {
  OutcomeArray array({std::ssize(outcomes), py::ssize_t{4}});
  std::copy(outcomes.begin(), outcomes.end(), reinterpret_cast<Outcomes*>(array.mutable_data()));
  return array;
}

std::span<const Outcomes> outcomes_in(const OutcomeArray& array) {
  return {reinterpret_cast<const Outcomes*>(array.data()), std::size_t(array.size() / 4)};
}

py::object counted_to_python(const Agreement& rows) {
  return py::make_tuple(rows.right, rows.wrong);
}

py::object counted_to_python(const ClassCounts& counts) {
  return py::make_tuple(py::array_t<Code>(std::ssize(counts.classes), counts.classes.data()),
                        outcome_array(counts.outcomes));
}

template <auto try_count>
py::object count_plain_labels(py::handle y_true, py::handle y_pred, py::handle sample_weight) {
  const Column truth = column_from(y_true, "y_true"), predicted = column_from(y_pred, "y_pred");
  const auto weights = optional_column_from(sample_weight, "sample_weight");
  const auto counted = without_gil([&] { return try_count(truth, predicted, weights); });
  return counted ? counted_to_python(*counted) : py::none();
}

template <auto count>
py::object count_coded_labels(py::handle y_true, py::handle y_pred, py::handle sample_weight) {
  const LabelCodes &truth = label_codes_from(y_true), &predicted = label_codes_from(y_pred);
  const auto weights = optional_column_from(sample_weight, "sample_weight");
  return counted_to_python(without_gil([&] { return count(truth, predicted, weights); }));
}

template <class Index>
SparseOnes<Index> sparse_ones_from(const py::tuple& parts) {
  const auto view = [](py::handle part) {
    if (!py::array_t<Index, py::array::c_style>::check_(part)) fail("Index types differ.");
    const auto array = py::reinterpret_borrow<py::array>(part);
    return std::span(static_cast<const Index*>(array.data()), array.size());
  };
  return {view(parts[0]), view(parts[1])};
}

/// From two arrays, or from two tuples of (row starts, labels, number of columns).
std::unique_ptr<IndicatorPair> indicators_from(py::handle y_true, py::handle y_pred) {
  if (!py::isinstance<py::tuple>(y_true)) {
    return dense_indicators(matrix_from(y_true, "y_true"), matrix_from(y_pred, "y_pred"));
  }
  const auto truth = y_true.cast<py::tuple>(), predicted = y_pred.cast<py::tuple>();
  const auto view_as = [&]<class Index>(Index) {
    return sparse_indicators(sparse_ones_from<Index>(truth), sparse_ones_from<Index>(predicted),
                             truth[2].cast<Count>());
  };
  const bool is_narrow = truth[0].cast<py::array>().itemsize() == 4;
  return is_narrow ? view_as(std::int32_t{}) : view_as(std::int64_t{});
}

/// Binds `count(pair, weights)`. The result is None if the matrices hold more than zeros and ones.
template <class CountPair>
auto on_indicators(CountPair count) {
  return [count](py::handle y_true, py::handle y_pred, py::handle sample_weight) -> py::object {
    try {
      return count(*indicators_from(y_true, y_pred),
                   optional_column_from(sample_weight, "sample_weight"));
    } catch (const NotIndicators&) {
      return py::none();
    }
  };
}

py::object indicators_by_label(const IndicatorPair& pair, const std::optional<Column>& weights) {
  return outcome_array(without_gil([&] { return pair.by_label(weights); }));
}

py::object indicators_by_row(const IndicatorPair& pair, const std::optional<Column>& weights) {
  OutcomeArray array({pair.rows(), Count{4}});
  auto* const outcomes = reinterpret_cast<Outcomes*>(array.mutable_data());
  without_gil([&] { pair.by_row(outcomes, weights); });
  return array;
}

py::object indicators_agreement(const IndicatorPair& pair, const std::optional<Column>& weights) {
  return counted_to_python(without_gil([&] { return pair.agreement(weights); }));
}

std::optional<Average> average_named(std::string_view name) {
  if (name == "micro") return Average::micro;
  if (name == "macro") return Average::macro;
  return name == "weighted" ? std::optional(Average::weighted) : std::nullopt;
}

/// (an array of ratios or their average, how many are undefined).
py::tuple take_ratio(const Ratio& ratio, const OutcomeArray& array,
                     std::optional<std::string_view> average, double if_undefined,
                     py::handle sample_weight) {
  const std::span<const Outcomes> outcomes = outcomes_in(array);
  RatioTaker taker(ratio, if_undefined);
  if (!average) {
    py::array_t<double> ratios(std::ssize(outcomes));
    std::ranges::transform(outcomes, ratios.mutable_data(), [&](auto& o) { return taker.of(o); });
    return py::make_tuple(ratios, taker.undefined());
  }
  const auto weights = optional_column_from(sample_weight, "sample_weight");
  const double value = without_gil([&] {
    return weights ? taker.mean_of_rows(outcomes, *weights)
                   : taker.average(outcomes, average_named(*average).value());
  });
  return py::make_tuple(value, taker.undefined());
}

std::optional<Column> short_plain_column(py::handle values, std::string_view name) {
  const bool fits = is_plain_column(values) && py::len(values) <= kMostRowsInOneCall;
  return fits ? std::optional(column_from(values, name)) : std::nullopt;
}

/// The whole metric for short arrays of small whole numbers. None where a warning or an error is
/// due, which the general path then raises.
std::optional<double> ratio_in_one_call(const Ratio& ratio, py::handle y_true, py::handle y_pred,
                                        std::string_view average, py::handle positive_label) {
  const auto truth = short_plain_column(y_true, "y_true");
  const auto predicted = short_plain_column(y_pred, "y_pred");
  if (!truth || !predicted || !PyLong_Check(positive_label.ptr())) return std::nullopt;
  int overflows = 0;
  const Count pos_label = PyLong_AsLongLongAndOverflow(positive_label.ptr(), &overflows);
  if (overflows) return std::nullopt;
  const std::optional<ClassCounts> counts = try_count_classes(*truth, *predicted, std::nullopt);
  if (!counts) return std::nullopt;

  RatioTaker taker(ratio, 0);
  std::optional<double> value;
  const auto positive = std::ranges::find(counts->classes, pos_label);
  if (average == "binary" && counts->classes.size() <= 2 && positive != counts->classes.end()) {
    value = taker.of(counts->outcomes[positive - counts->classes.begin()]);
  } else if (const auto how = average_named(average); how && pos_label == 1) {
    value = taker.average(counts->outcomes, *how);
  }
  return taker.undefined() == 0 ? value : std::nullopt;
}

/// None if a score is not finite.
py::object flags_of(py::handle y_pred, const std::vector<double>& thresholds, Count run) {
  if (thresholds.empty()) throw py::value_error("There is no threshold.");
  const Column scores = column_from(y_pred, "y_pred");
  py::array_t<bool> flags(scores.size());
  bool* const out = flags.mutable_data();
  const bool is_finite =
      without_gil_if_long(scores.size(), [&] { return flag_scores(scores, thresholds, run, out); });
  return is_finite ? py::object(flags) : py::none();
}

Ratio ratio_from(const std::array<double, 4>& above, const std::array<double, 4>& below) {
  return {std::bit_cast<Outcomes>(above), std::bit_cast<Outcomes>(below)};
}

}  // namespace

void register_classification(py::module_ module) {
  module.def("try_count_classes", &count_plain_labels<try_count_classes>);
  module.def("try_count_agreement", &count_plain_labels<try_count_agreement>);
  module.def("count_classes", &count_coded_labels<count_classes>);
  module.def("count_agreement", &count_coded_labels<count_agreement>);
  module.def("indicators_by_label", on_indicators(indicators_by_label));
  module.def("indicators_by_row", on_indicators(indicators_by_row));
  module.def("indicators_agreement", on_indicators(indicators_agreement));
  module.def("flag_scores", &flags_of);
  py::class_<Ratio>(module, "Ratio").def(py::init(&ratio_from));
  module.def("take_ratio", &take_ratio);
  module.def("ratio_in_one_call", &ratio_in_one_call);
}

}  // namespace metricore::bindings
