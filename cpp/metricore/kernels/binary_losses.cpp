#include "metricore/kernels/binary_losses.hpp"

#include "metricore/kernels/lane_sums.hpp"
#include "metricore/kernels/loss_terms.hpp"

namespace metricore {
namespace {

using namespace simd;

using Mask = Vector<std::int64_t>;

/// Tells the positive rows, and remembers whether it met an unknown label.
template <class Label>
struct LabelCheck {
  BinaryLabels<Label> labels;
  Mask stray{};

  Mask is_positive(auto rows) {
    const Vector<Label> values = rows(labels.values);
    stray = (values != labels.known[0] ? values : splat(labels.known[1])) != labels.known[1]
                ? ~Mask{}
                : stray;
    return values == labels.positive;
  }
};

inline Likelihood likelihood(Mask is_positive, Doubles probability, double epsilon) {
  const Doubles p = clip(probability, epsilon);
  return {is_positive ? p : 1.0 - p, is_positive ? 1.0 - p : p};
}

template <class Label>
struct BinaryRows {
  LabelCheck<Label> label_check;
  const double* predictions;
  RangeCheck range_check{};

  /// `formula(is_positive, prediction)` for each row.
  void sum(const double* weights, Count count, double* sums, auto formula) {
    sum_weighted_rows<3>(count, weights, sums, [&](auto rows) {
      const Mask is_positive = label_check.is_positive(rows);
      const Doubles y = one_where(is_positive);
      return Terms<3>{formula(is_positive, range_check(rows(predictions))), 1.0 - y, y};
    });
  }

  /// Without weights, one logarithm serves the product of many likelihoods. Sums as many rows as
  /// make whole products, moves past them, and returns their number.
  Count sum_log_products(double epsilon, Count count, double* sums) {
    constexpr int kFactors = 16;  // Each is at least 2^-52, so the product cannot underflow.
    const Count products = count / (kFactors * kSumLanes) * kSumLanes;
    sum_rows<3>(products, sums, [&](auto product) {
      const Count lane = product.row % kSumLanes;
      Likelihood joint{splat(1.0), Doubles{}};
      Doubles positives{};
#pragma GCC unroll 2
      for (int factor = 0; factor < kFactors; ++factor) {
        const WholeVector rows{(product.row - lane) * kFactors + factor * kSumLanes + lane};
        const Mask is_positive = label_check.is_positive(rows);
        joint.multiply_by(likelihood(is_positive, range_check(rows(predictions)), epsilon));
        positives = is_positive ? positives + 1.0 : positives;
      }
      return Terms<3>{joint.log_loss(), double{kFactors} - positives, positives};
    });
    label_check.labels.values += products * kFactors;
    predictions += products * kFactors;
    return products * kFactors;
  }

  void sum_log_losses(double epsilon, const double* weights, Count count, double* sums) {
    double of_products[3] = {};
    if (!weights) count -= sum_log_products(epsilon, count, of_products);
    sum(weights, count, sums,
        [=](Mask positive, Doubles p) { return likelihood(positive, p, epsilon).log_loss(); });
    for (int term = 0; term < 3; ++term) sums[term] += of_products[term];
  }
};

template <class Label>
[[gnu::flatten]] Findings sum(BinaryFormula formula, double parameter, BinaryLabels<Label> labels,
                              const double* predictions, const double* weights, Count count,
                              double* sums) {
  BinaryRows<Label> rows{{labels}, predictions};
  const auto sum_of = [&](auto row_formula) { rows.sum(weights, count, sums, row_formula); };
  switch (formula) {
    case BinaryFormula::log_loss:
      rows.sum_log_losses(parameter, weights, count, sums);
      break;
    case BinaryFormula::squared_error:
      sum_of([](Mask positive, Doubles p) {
        const Doubles error = one_where(positive) - p;
        return error * error;
      });
      break;
    case BinaryFormula::prediction:
      sum_of([](Mask, Doubles p) { return p; });
      break;
    case BinaryFormula::hinge:
      sum_of([](Mask positive, Doubles score) { return hinge(positive ? score : -score); });
      break;
    case BinaryFormula::hit:
      sum_of([=](Mask positive, Doubles p) { return one_where(positive == (p > parameter)); });
      break;
  }
  Findings findings = rows.range_check.findings();
  findings.stray_label = any(rows.label_check.stray);
  return findings;
}

template <class Label>
bool mark_positives(BinaryLabels<Label> labels, Count count, double* marks) {
  LabelCheck<Label> check{labels};
  for_each_vector(count,
                  [&](auto rows) { store(marks + rows.row, one_where(check.is_positive(rows))); });
  return !any(check.stray);
}

template <class Label>
Count find_other(const Label* labels, Count count, Label value) {
  Count row = 0;
  while (row + kLanes<Label> <= count && !any(load(labels + row) != value)) row += kLanes<Label>;
  while (row < count && labels[row] == value) ++row;
  return row;
}

template <class Label>
constexpr BinaryKernelsFor<Label> kKernels = {sum<Label>, mark_positives<Label>, find_other<Label>};

}  // namespace

const BinaryKernels BinaryKernels::METRICORE_LEVEL = {kKernels<std::int64_t>, kKernels<double>};

}  // namespace metricore
