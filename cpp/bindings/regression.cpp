#include "bindings/columns.hpp"
#include "metricore/regression/errors.hpp"
#include "metricore/regression/skill.hpp"

namespace metricore::bindings {
namespace {

using regression::Skill, regression::Targets;

/// A Python function of (y_true, y_pred, sample_weight, *parameters).
template <class... Parameters, class Compute>
auto on_regression_targets(Compute compute) {
  return [compute](py::handle y_true, py::handle y_pred, py::handle sample_weight,
                   Parameters... parameters) {
    const Targets targets(matrix_from(y_true, "y_true"), matrix_from(y_pred, "y_pred"),
                          optional_column_from(sample_weight, "sample_weight"));
    auto result = without_gil([&] { return compute(targets, parameters...); });
    if constexpr (std::is_same_v<decltype(result), Skill>) {
      return std::pair(std::move(result.model), std::move(result.baseline));
    } else {
      return result;
    }
  };
}

template <class... Parameter>
auto mean_regression_loss(RegressionLoss::Kind kind) {
  return on_regression_targets<Parameter...>([kind](const Targets& targets, Parameter... value) {
    return regression::mean_losses(targets, {kind, value...});
  });
}

/// For batches: the sum for each output, and then the weight.
auto total_regression_loss(RegressionLoss::Kind kind) {
  return on_regression_targets<double>([kind](const Targets& targets, double parameter) {
    Totals totals = regression::sum_losses(targets, {kind, parameter});
    totals.sums.push_back(totals.weight);
    return std::move(totals.sums);
  });
}

/// For batches: six numbers for each output, and then the weight.
std::vector<double> regression_spread(const Targets& targets, double power, bool center_residuals) {
  const auto [skill, truth, residual, weight] =
      regression::mergeable_skill(targets, power, center_residuals);
  std::vector<double> flat;
  for (Count at = 0; at < targets.outputs(); ++at) {
    flat.insert(flat.end(), {truth[at].origin, truth[at].offset, skill.baseline[at],
                             residual[at].origin, residual[at].offset, skill.model[at]});
  }
  flat.push_back(weight);
  return flat;
}

}  // namespace

void register_regression(py::module_ module) {
  using enum RegressionLoss::Kind;
  module.def("absolute_errors", mean_regression_loss(absolute));
  module.def("squared_errors", mean_regression_loss(squared));
  module.def("absolute_percentage_errors", mean_regression_loss(absolute_percentage));
  module.def("squared_log_errors", mean_regression_loss(squared_log));
  module.def("pinball_losses", mean_regression_loss<double>(pinball));
  module.def("tweedie_deviances", mean_regression_loss<double>(tweedie));
  module.def("median_absolute_errors", on_regression_targets(regression::median_absolute_errors));
  module.def("max_errors", on_regression_targets(regression::max_errors));

  module.def("squared_error_skill", on_regression_targets(regression::squared_error_skill));
  module.def("variance_skill", on_regression_targets(regression::variance_skill));
  module.def("pinball_skill", on_regression_targets<double>(regression::pinball_skill));
  module.def("tweedie_skill", on_regression_targets<double>(regression::tweedie_skill));

  module.def("absolute_totals", total_regression_loss(absolute));
  module.def("squared_totals", total_regression_loss(squared));
  module.def("absolute_percentage_totals", total_regression_loss(absolute_percentage));
  module.def("squared_log_totals", total_regression_loss(squared_log));
  module.def("pinball_totals", total_regression_loss(pinball));
  module.def("tweedie_totals", total_regression_loss(tweedie));
  module.def("spread", on_regression_targets<double, bool>(regression_spread));
}

}  // namespace metricore::bindings
