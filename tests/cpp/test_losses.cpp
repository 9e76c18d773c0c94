#include <numeric>

#include "metricore/analysis/stats/ensemble.hpp"
#include "metricore/metrics/losses/binary.hpp"
#include "metricore/metrics/losses/multiclass.hpp"
#include "metricore/metrics/probability/binary_sums.hpp"
#include "metricore/metrics/probability/calibration_bins.hpp"
#include "metricore/metrics/probability/multiclass_sums.hpp"
#include "metricore/metrics/regression/errors.hpp"
#include "metricore/metrics/regression/skill.hpp"
#include "support.hpp"

namespace metricore::tests {
namespace {

template <class Label>
BinaryTarget zeros_and_ones(const std::vector<Label>& labels) {
  return {column(labels), {Count{0}, Count{1}}, Count{1}};
}

Values distributions(Random& random, Count rows, Count classes) {
  Values cells = random.between(rows * classes, 0.01, 1);
  for (auto row = cells.begin(); row != cells.end(); row += classes) {
    const double total = std::reduce(row, row + classes);
    std::for_each(row, row + classes, [=](double& cell) { cell /= total; });
  }
  return cells;
}

TEST_CASE("regression losses are their row formulas, summed") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const Values truth = random.between(rows, 0.5, 9);
    const auto predicted = random.between<float>(rows, 0.5, 9);
    const regression::Targets targets(column(truth), column(predicted), weights.given());
    const auto check = [&](RegressionLoss loss, double (*formula)(double, double)) {
      CAPTURE(loss.kind);
      check_everywhere(
          [&] { return regression::sum_losses(targets, loss).sums; },
          {weights.sum([&](Count row) { return formula(truth[row], predicted[row]); })});
    };
    using Loss = RegressionLoss;
    check({Loss::absolute}, [](double y, double p) { return std::abs(y - p); });
    check({Loss::squared}, [](double y, double p) { return (y - p) * (y - p); });
    check({Loss::pinball, 0.2}, [](double y, double p) { return (y - p) * (y > p ? 0.2 : -0.8); });
    check({Loss::absolute_percentage}, [](double y, double p) { return std::abs(y - p) / y; });
    check({Loss::squared_log},
          [](double y, double p) { return std::pow(std::log1p(y) - std::log1p(p), 2); });
    check({Loss::tweedie, 1}, [](double y, double p) { return 2 * (y * std::log(y / p) - y + p); });
    check({Loss::tweedie, 3}, [](double y, double p) { return (y - p) * (y - p) / (y * p * p); });

    const double mean = weights.sum([&](Count row) { return truth[row]; }) / weights.total();
    check_everywhere([&] { return regression::squared_error_skill(targets).baseline; },
                     {weights.sum([&](Count row) { return std::pow(truth[row] - mean, 2); })});
  });
}

TEST_CASE("binary losses are their row formulas, summed") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const auto labels = random.below<std::uint8_t>(rows, 2);
    const Values p = random.between(rows, 0.001, 0.999), logits = random.between(rows, -8, 8);
    const BinaryTarget target = zeros_and_ones(labels);
    const auto likelihood = [&](Count row) { return labels[row] ? p[row] : 1 - p[row]; };
    const auto margin = [&](Count row) { return labels[row] ? logits[row] : -logits[row]; };
    const auto compute = [&] {
      const auto total = [&](BinaryFormula formula, const Values& predictions) {
        return sum_binary(formula, target, column(predictions), weights.given()).total;
      };
      const losses::BinaryLoss focal = {{MarginLoss::focal, 2}, {}};
      return Values{total(BinaryFormula::log_loss, p), total(BinaryFormula::squared_error, p),
                    total(BinaryFormula::hinge, logits),
                    losses::margin_loss(focal, target, column(logits), {weights.given()}).sum()};
    };
    const auto focal = [&](Count row) {
      return std::log1p(std::exp(-margin(row))) / std::pow(1 + std::exp(margin(row)), 2);
    };
    check_everywhere(compute,
                     {weights.sum([&](Count row) { return -std::log(likelihood(row)); }),
                      weights.sum([&](Count row) { return std::pow(1 - likelihood(row), 2); }),
                      weights.sum([&](Count row) { return std::max(0.0, 1 - margin(row)); }),
                      weights.sum(focal)});
  });
}

TEST_CASE("multiclass losses are their row formulas, summed") {
  constexpr Count kClasses = 3;
  const auto check = [](Count rows, const RowWeights& weights, Random& random) {
    const auto labels = random.classes(rows, kClasses);
    const Values p = distributions(random, rows, kClasses),
                 q = distributions(random, rows, kClasses);
    const auto own = [&](Count row) { return q[row * kClasses + labels[row]]; };
    const auto over_classes = [&](Count row, const auto& term) {
      double sum = 0;
      for (Count at = row * kClasses; at < (row + 1) * kClasses; ++at) sum += term(at);
      return sum;
    };
    const auto compute = [&] {
      const LabelCodes truth(column(labels));
      const Matrix predicted = matrix(q, kClasses);
      const auto given = weights.given();
      return Values{
          sum_probability_loss(ProbabilityLoss::log_loss, truth, predicted, given).total,
          sum_top_k_hits(truth, predicted, 2, given).total,
          losses::multiclass_focal(truth, predicted, 0, {}, {given}).sum(),
          losses::divergence(Divergence::kullback_leibler, matrix(p, kClasses), predicted, {given})
              .sum()};
    };
    const auto in_top_two = [&](Count row) {
      return over_classes(row, [&](Count at) { return q[at] > own(row); }) < 2;
    };
    const auto softmax = [&](Count row) {
      return std::log(over_classes(row, [&](Count at) { return std::exp(q[at]); })) - own(row);
    };
    const auto divergence = [&](Count row) {
      return over_classes(row, [&](Count at) { return p[at] * std::log(p[at] / q[at]); });
    };
    check_everywhere(compute,
                     {weights.sum([&](Count row) { return -std::log(own(row)); }),
                      weights.sum(in_top_two), weights.sum(softmax), weights.sum(divergence)});
  };
  for_each_weighting(check, kClasses);
}

TEST_CASE("calibration bins hold the rows between their borders") {
  for_each_weighting([](Count rows, const RowWeights& weights, Random& random) {
    const auto labels = random.below<Count>(rows, 2);
    const Values p = random.between(rows, 0, 1);
    for (const auto& [bins, strategy] :
         {std::pair(4, BinStrategy::uniform), {40, BinStrategy::quantile}}) {
      const auto bin = [&, bins = bins, strategy = strategy] {
        return sum_calibration_bins(zeros_and_ones(labels), column(p), weights.given(), bins,
                                    strategy);
      };
      const Values borders = bin().borders;
      Values expected(4 * bins);
      for (Count row = 0; row < rows; ++row) {
        double* const sums =
            &expected[4 * (std::ranges::lower_bound(borders, p[row]) - borders.begin())];
        const double weight = weights.values[row];
        sums[0] += 1, sums[1] += weight, sums[2] += weight * p[row],
            sums[3] += weight * labels[row];
      }
      check_everywhere([&] { return bin().sums; }, expected);
      // No row weighs more than 2, so a quantile is no further from its share.
      if (strategy == BinStrategy::quantile)
        CHECK_LT(std::abs(expected[1] - weights.total() / bins), 2);
    }
  });
}

TEST_CASE("the variance within the rows of an ensemble") {
  Random random;
  for_each_size([&](Count rows) {
    const Values pairs = random.between(2 * rows, -1, 1);
    const RowWeights each = {Values(rows, 1.0 / rows), false};
    check_everywhere(
        [&] {
          return Values{stats::compare_rows(matrix(pairs, 2), matrix(pairs, 2)).first_variance};
        },
        {each.sum(
            [&](Count row) { return std::pow(pairs[2 * row] - pairs[2 * row + 1], 2) / 4; })});
  });
}

}  // namespace
}  // namespace metricore::tests
