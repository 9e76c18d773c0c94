#include "bindings/binary_target.hpp"
#include "bindings/labels.hpp"
#include "metricore/metrics/losses/binary.hpp"
#include "metricore/metrics/losses/features.hpp"
#include "metricore/metrics/losses/logits.hpp"
#include "metricore/metrics/losses/multiclass.hpp"

namespace metricore::bindings {
namespace {

/// From Python's pair of the weights and "mean", "sum" or "none". Returns the result, and the first
/// rows of the truth and of the prediction that do not add up to 1.
py::tuple reduced_loss(const py::tuple& request, Count rows, const auto& compute) {
  const auto wanted = request[1].cast<std::string_view>();
  losses::Reduction reduction{optional_column_from(request[0], "sample_weight")};
  py::object result;
  if (wanted == "none") {
    py::array_t<double> each(rows);
    reduction.each = each.mutable_data();
    result = std::move(each);
  }
  const losses::LossTotal total = without_gil([&] { return compute(reduction); });
  if (!result) result = py::float_(wanted == "mean" ? total.mean() : total.sum());
  return py::make_tuple(result, total.unnormalized_truth, total.unnormalized_prediction);
}

py::tuple both_derivatives(py::handle sample_weight, Count rows, const auto& compute) {
  py::array_t<double> first(rows), second(rows);
  const losses::Derivatives out{optional_column_from(sample_weight, "sample_weight"),
                                first.mutable_data(), second.mutable_data()};
  without_gil([&] { compute(out); });
  return py::make_tuple(first, second);
}

/// From Python's tuple of the kind's name, its parameter, and alpha or None.
losses::BinaryLoss binary_loss_from(const py::tuple& loss) {
  constexpr std::string_view kNames[] = {"perceptron", "hinge", "ramp", "exponential", "focal"};
  const auto found = std::ranges::find(kNames, loss[0].cast<std::string_view>());
  if (found == std::end(kNames)) throw py::key_error("no such loss");
  return {{static_cast<MarginLoss::Kind>(found - kNames), loss[1].cast<double>()},
          loss[2].cast<std::optional<double>>()};
}

losses::SoftTarget soft_target_from(py::handle target) {
  if (py::isinstance<py::tuple>(target)) return binary_target_from(target.cast<py::tuple>());
  return column_from(target, "y_true");
}

py::tuple loss_of_soft_target(py::handle y_true, py::handle values, std::string_view name,
                              const py::tuple& request, const auto& compute) {
  const losses::SoftTarget target = soft_target_from(y_true);
  const Column predictions = column_from(values, name);
  return reduced_loss(request, predictions.size(), [&](const auto& reduction) {
    return compute(target, predictions, reduction);
  });
}

void register_binary_losses(py::module_& module) {
  module.def("margin_loss", [](const py::tuple& formula, const py::tuple& y_true,
                               py::handle y_score, const py::tuple& request) {
    const losses::BinaryLoss loss = binary_loss_from(formula);
    const BinaryTarget target = binary_target_from(y_true);
    const Column scores = column_from(y_score, "y_score");
    return reduced_loss(request, scores.size(), [&](const auto& reduction) {
      return losses::margin_loss(loss, target, scores, reduction);
    });
  });
  module.def("margin_derivatives", [](const py::tuple& formula, const py::tuple& y_true,
                                      py::handle y_score, py::handle weights, bool for_newton) {
    const losses::BinaryLoss loss = binary_loss_from(formula);
    const BinaryTarget target = binary_target_from(y_true);
    const Column scores = column_from(y_score, "y_score");
    return both_derivatives(weights, scores.size(), [&](const auto& out) {
      losses::margin_derivatives(loss, for_newton, target, scores, out);
    });
  });
  module.def("binary_cross_entropy", [](py::handle y_true, py::handle y_proba, py::tuple request) {
    return loss_of_soft_target(y_true, y_proba, "y_proba", request, losses::binary_cross_entropy);
  });
  module.def("logit_cross_entropy", [](py::handle y_true, py::handle y_score, py::tuple request) {
    return loss_of_soft_target(y_true, y_score, "y_score", request, losses::logit_cross_entropy);
  });
  module.def("cross_entropy_derivatives",
             [](py::handle y_true, py::handle y_score, py::handle weights) {
               const losses::SoftTarget target = soft_target_from(y_true);
               const Column q = column_from(y_score, "y_score");
               return both_derivatives(weights, q.size(), [&](const auto& out) {
                 losses::cross_entropy_derivatives(target, q, out);
               });
             });
  module.def("label_misses", [](py::handle y_true, py::handle y_pred, const py::tuple& request) {
    const LabelCodes &truth = label_codes_from(y_true), &prediction = label_codes_from(y_pred);
    return reduced_loss(request, truth.size(), [&](const auto& reduction) {
      return losses::zero_one(truth, prediction, reduction);
    });
  });
  module.def("number_misses", [](py::handle y_true, py::handle y_pred, double tolerance,
                                 const py::tuple& request) {
    const Column truth = column_from(y_true, "y_true"), prediction = column_from(y_pred, "y_pred");
    return reduced_loss(request, truth.size(), [&](const auto& reduction) {
      return losses::zero_one(truth, prediction, tolerance, reduction);
    });
  });
}

/// `compute(truth, matrix, reduction)` runs without the GIL.
py::tuple loss_by_class(py::handle y_true, py::handle values, std::string_view name,
                        const py::tuple& request, const auto& compute) {
  const LabelCodes& truth = label_codes_from(y_true);
  const Matrix matrix = matrix_from(values, name);
  return reduced_loss(request, matrix.rows(),
                      [&](const auto& reduction) { return compute(truth, matrix, reduction); });
}

template <Divergence kind>
py::tuple loss_between_rows(py::handle y_true, py::handle y_proba, const py::tuple& request) {
  const Matrix p = matrix_from(y_true, "y_true"), q = matrix_from(y_proba, "y_proba");
  return reduced_loss(request, q.rows(), [&](const auto& reduction) {
    return losses::divergence(kind, p, q, reduction);
  });
}

void register_multiclass_losses(py::module_& module) {
  module.def("multiclass_focal", [](py::handle y_true, py::handle y_score, double gamma,
                                    const std::vector<double>& alphas, const py::tuple& request) {
    return loss_by_class(y_true, y_score, "y_score", request, [&](auto& y, auto& x, auto& how) {
      return losses::multiclass_focal(y, x, gamma, alphas, how);
    });
  });
  module.def(
      "class_cross_entropy", [](py::handle y_true, py::handle y_proba, const py::tuple& request) {
        return loss_by_class(y_true, y_proba, "y_proba", request, losses::class_cross_entropy);
      });
  module.def("soft_cross_entropy", &loss_between_rows<Divergence::cross_entropy>);
  module.def("kl_divergence", &loss_between_rows<Divergence::kullback_leibler>);
  module.def("large_margin_softmax", [](py::handle y_true, py::handle features, py::handle vectors,
                                        int multiple, const py::tuple& request) {
    const Matrix class_weights = matrix_from(vectors, "class_weights");
    return loss_by_class(y_true, features, "features", request, [&](auto& y, auto& x, auto& how) {
      return losses::large_margin_softmax(y, x, class_weights, multiple, how);
    });
  });
  module.def("center", [](py::handle y_true, py::handle features, py::handle vectors,
                          const py::tuple& request) {
    std::optional<Matrix> centers;
    if (!vectors.is_none()) centers = matrix_from(vectors, "centers");
    return loss_by_class(y_true, features, "features", request, [&](auto& y, auto& x, auto& how) {
      return losses::center_loss(y, x, centers, how);
    });
  });
}

template <auto convert>
py::array_t<double> converted_logits(py::handle y_pred) {
  const Matrix logits = matrix_from(y_pred, "y_pred");
  py::array_t<double> converted({logits.rows(), logits.columns()});
  double* const out = converted.mutable_data();
  without_gil([&] { convert(logits, out); });
  return converted;
}

}  // namespace

void register_losses(py::module_ module) {
  register_binary_losses(module);
  register_multiclass_losses(module);
  module.def("sigmoid", &converted_logits<losses::sigmoid>);
  module.def("softmax", &converted_logits<losses::softmax>);
  module.def("log_odds", &converted_logits<losses::log_odds>);
}

}  // namespace metricore::bindings
